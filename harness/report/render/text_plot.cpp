#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.h"
#include "report/render/plot.h"

namespace memslope {

std::string to_text(const Plot& plot) {
  constexpr int columns = 60;
  constexpr std::array blocks = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr int eighths = 8;
  const int rows = plot.curves.size() > 1 ? 3 : 5;
  Stretch x{unlimited, -unlimited};
  Stretch y = x;
  for (const Curve& curve : plot.curves) {
    x = {std::min(x.from, curve.points.front().x), std::max(x.to, curve.points.back().x)};
    y = {std::min(y.from, lowest_of(curve.points)), std::max(y.to, highest_of(curve.points))};
  }
  const double width = std::max(x.length(), 1e-9) / columns;
  Strings lines = {plot.title};
  for (const Curve& curve : plot.curves) {
    for (int row = rows - 1; row >= 0; --row) {
      const std::string label = row == rows - 1 ? format_amount(y.to, plot.unit)
                                : row == 0      ? format_amount(y.from, plot.unit)
                                                : "";
      std::string& line = lines.emplace_back(fmt::format("{:>10} │", label));
      for (int column = 0; column < columns; ++column) {
        const Stretch part{x.from + column * width, x.from + (column + 1) * width};
        const PointSpan within = inside(curve.points, part);
        const double value = within.empty() ? value_at(curve.points, part.from) : highest_of(within);
        const bool is_drawn = part.to >= curve.points.front().x && part.from <= curve.points.back().x;
        const double height = 1 + (value - y.from) / std::max(y.length(), 1e-9) * (rows * eighths - 1);
        line +=
            blocks.at(is_drawn ? std::clamp<long>(std::lround(height) - long{row} * eighths, 0, eighths) : 0);
      }
      if (row == 0 && plot.curves.size() > 1) line += " " + curve.name;
      line.erase(line.find_last_not_of(' ') + 1);
    }
  }
  lines.push_back(
      fmt::format("{:12}{:<12}{:^36}{:>12}", "", format_number(x.from), plot.x_label, format_number(x.to)));
  return join(lines, "\n");
}

}  // namespace memslope
