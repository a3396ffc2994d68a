#pragma once

// Curves on two axes.

#include <array>
#include <string>
#include <vector>

#include "analyzer/views/axis.hpp"

namespace mpiwhy::views {

// From Okabe and Ito's colour-blind-safe set; none of them stands for a cause.
inline constexpr std::array series_colours = {"#0072b2", "#e69f00", "#009e73",
                                              "#cc79a7", "#56b4e9", "#000000"};
inline constexpr const char* fault_colour = "#d55e00";
inline constexpr const char* reference_colour = "#59636e";

inline constexpr const char* empty_colour = "#eef1f4";
inline constexpr const char* occupied_colour = "#9ecae1";

struct ChartPoint {
  double x = 0;
  double y = 0;
  std::string tip;
  bool faulty = false;
};

struct Series {
  std::string name;  // in the legend, unless empty
  std::string colour;
  std::vector<ChartPoint> points;
  Pen pen = Pen::thick;  // dashed for a reference line, dot for points that are not joined
};

struct Scale {
  std::string title;
  TickText text;
  double base = 0;    // of a logarithmic scale; 0 for a linear one
  double margin = 1;  // a logarithmic scale reaches this factor beyond the points
};

// Points that a logarithmic scale cannot show are left out.
Picture chart(std::vector<Series> series, const Scale& x, const Scale& y);

}  // namespace mpiwhy::views
