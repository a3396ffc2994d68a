#include <algorithm>

#include "analyzer/pictures/chart.hpp"
#include "analyzer/pictures/pictures.hpp"
#include "analyzer/values/words.hpp"

namespace mpiwhy::pictures {

Sections of(const predict::Prediction& prediction) {
  constexpr double name_height = 20, bar_height = 16;
  const std::vector<predict::Choice> choices = prediction.all_choices();
  const views::Axis axis = views::linear_axis(
      0, std::ranges::max_element(choices, {}, &predict::Choice::predicted)->predicted, views::seconds_tick);
  views::Picture picture{.x_title = "Wall time",
                         .legend = {{"Measured", reference_colour}, {"Predicted", series_colours[0]}}};
  double top = 0;
  for (const predict::Choice& choice : choices) {
    picture.labels.push_back(
        {{0, top + name_height / 2}, words::capitalized(choice.name), views::Side::right});
    top += name_height;
    picture.boxes.push_back({{0, top},
                             {axis.share(choice.predicted), top + bar_height},
                             &choice == choices.data() ? reference_colour : series_colours[0],
                             words::seconds(choice.predicted)});
    top += bar_height + 4;
  }
  views::draw_x_axis(picture, axis, top);
  return {{"Measured and predicted", {picture}}};
}

}  // namespace mpiwhy::pictures
