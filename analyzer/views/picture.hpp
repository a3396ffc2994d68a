#pragma once

// A drawing, which only the HTML view shows. An x is a share of the drawing's width and a y is in pixels from
// its top, so that it stretches from a phone to a sheet of paper while its text keeps its size.

#include <optional>
#include <string>
#include <vector>

namespace mpiwhy::views {

enum class Pen { fill, thin, thick, halo, dashed, dot, ring };

struct Position {
  double x = 0;
  double y = 0;
};

struct Box {
  Position from;
  Position to;
  std::string colour;
  std::string tip;   // shown under the pointer
  std::string text;  // inside it, cut off at its edge
};

struct Stroke {
  Position from;
  Position to;
  std::string colour;
  Pen pen = Pen::thin;
};

struct Dot {
  Position at;
  std::string colour;
  std::string tip;
  Pen pen = Pen::dot;
};

enum class Side { left, centred, right };

struct Label {
  Position at;
  std::string text;
  Side side = Side::centred;
};

struct Key {
  std::string label;
  std::string colour;
  Pen pen = Pen::fill;
  std::string figure;
  std::string share;
  std::string detail;
};

struct Picture {
  std::string caption;
  std::string x_title;
  std::string y_title;
  double height = 0;
  std::optional<double> greatest_width;
  std::vector<Box> boxes;  // drawn in this order: boxes, strokes, dots, labels
  std::vector<Stroke> strokes;
  std::vector<Dot> dots;
  std::vector<Label> labels;
  std::vector<Key> legend;
  std::string timeline;  // JSON that page/timeline draws in place of the shapes
};

// Pictures of one thing, of which the reader chooses one. Print shows the chosen one.
struct PictureChoice {
  std::string question;
  std::vector<std::pair<std::string, Picture>> pictures;
};

}  // namespace mpiwhy::views
