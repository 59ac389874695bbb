#include "report/render/plot.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <set>

#include "report/render/document.h"

namespace memslope {
namespace {

constexpr double width = 480;
constexpr double left = 58;
constexpr double right = 454;
constexpr double top = 38;
constexpr double bottom = 224;
constexpr double legend_top = 278;
constexpr double legend_row = 19;

struct Style {
  const char* colour;  // from Okabe and Ito's palette for colour-blind readers
  const char* dashes;
  const char* hatching;
};
constexpr std::array<Style, 6> styles = {{{"#d55e00", "none", ""},
                                          {"#2a8fd0", "9 4", "M0 8L8 0"},
                                          {"#009e73", "2 3", "M0 4H8"},
                                          {"#cc79a7", "10 3 2 3", "M0 0L8 8"},
                                          {"#c98a00", "5 5", "M4 0V8"},
                                          {"#888888", "14 3 2 3 2 3", "M0 8L8 0M0 0L8 8"}}};

const Style& style_of(const Curve& curve) { return styles.at(curve.style % styles.size()); }

// Between round numbers, with zero among them.
struct Scale {
  double tick = 1;
  int first = 0;  // in ticks
  int last = 1;

  Scale(double lowest, double highest) {
    const double range = highest - lowest;
    if (!std::isnormal(range)) return;
    const double power = std::pow(10, std::floor(std::log10(range / 5)));
    for (const double factor : {10, 5, 2, 1}) {
      if (range <= 6 * factor * power) tick = factor * power;
    }
    // A dip of a few pixels is not worth a tick of its own.
    first = static_cast<int>(std::floor(lowest / tick + 0.1));
    last = std::max(first + 1, static_cast<int>(std::ceil(highest / tick)));
  }

  [[nodiscard]] double place(double value, double from, double to) const {
    return std::lerp(from, to, std::clamp((value / tick - first) / (last - first), 0.0, 1.0));
  }
};

// Each curve becomes the sum of itself and those before it.
void stack(std::vector<Curve>& curves) {
  std::set<double> places;
  for (const Curve& curve : curves) {
    for (const Point point : curve.points) places.insert(point.x);
  }
  Points total;
  for (const double x : places) total.push_back({x, 0});
  for (Curve& curve : curves) {
    for (Point& point : total) point.y += std::max(0.0, value_at(curve.points, point.x));
    curve.points = total;
  }
}

std::string label(double x, double y, const char* anchor, std::string_view text, const char* more = "") {
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}"{}>{}</text>)", x, y, anchor, more,
                     escape_xml(text));
}

std::string gridlines(const Scale& across, const Scale& up) {
  std::string svg;
  std::string lines;
  for (int tick = up.first; tick <= up.last; ++tick) {
    const double y = up.place(tick * up.tick, bottom, top);
    lines += fmt::format("M{} {:.0f}H{}", left, y, right);
    svg += label(left - 6, y + 4, "end", format_number(tick * up.tick));
  }
  for (int tick = across.first; tick <= across.last; ++tick) {
    const double x = across.place(tick * across.tick, left, right);
    lines += fmt::format("M{:.0f} {}v4", x, bottom);
    svg += label(x, bottom + 18, "middle", format_number(tick * across.tick));
  }
  return fmt::format(R"(<path d="{}" stroke="#8887"/>)", lines) + svg;
}

// Its name is a tooltip where it does not fit.
std::string band(const std::string& name, double from, double to) {
  constexpr double letter_width = 5;
  const std::string shade =
      fmt::format(R"(<path d="M{:.0f} {}H{:.0f}V{}H{:.0f}z" fill="#8882")", from, top, to, bottom, from);
  if (to - from < letter_width * static_cast<double>(name.size()))
    return shade + "><title>" + escape_xml(name) + "</title></path>";
  return shade + "/>" + label((from + to) / 2, top - 3, "middle", name, R"( font-size="11")");
}

std::string stroke(const Curve& curve, const std::string& path) {
  return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>)", path,
                     style_of(curve).colour, style_of(curve).dashes);
}

// Patterns of the same style are the same in every plot, so a page may repeat their ids.
std::string pattern(const Curve& curve) {
  return fmt::format(R"(<pattern id="hatch{}" width="8" height="8" patternUnits="userSpaceOnUse">)"
                     R"(<path d="M0 0H8V8H0z" fill="{}"/><path d="{}" stroke="#0008"/></pattern>)",
                     curve.style % styles.size(), style_of(curve).colour, style_of(curve).hatching);
}

std::string area(const Curve& curve, const std::string& path) {
  return fmt::format(R"svg(<path d="{}z" fill="url(#hatch{})"/>)svg", path, curve.style % styles.size());
}

std::size_t legend_columns(const Plot& plot) {
  constexpr std::size_t longest_short_name = 18;
  return std::ranges::all_of(plot.curves,
                             [](const Curve& curve) { return curve.name.size() <= longest_short_name; })
             ? 3
             : 2;
}

std::string legend(const Plot& plot) {
  const std::size_t columns = legend_columns(plot);
  std::string svg;
  for (std::size_t index = 0; index < plot.curves.size(); ++index) {
    const Curve& curve = plot.curves[index];
    const std::size_t row = index / columns;
    const double x = 16 + 462 * static_cast<double>(index % columns) / static_cast<double>(columns);
    const double y = legend_top + legend_row * static_cast<double>(row);
    svg += plot.stacked ? pattern(curve) + area(curve, fmt::format("M{} {}h30v14h-30", x, y - 7))
                        : stroke(curve, fmt::format("M{} {}h30", x, y));
    svg += label(x + 36, y + 4, "start", curve.name);
  }
  return svg;
}

}  // namespace

std::string to_svg(const Plot& plot) {
  std::vector<Curve> curves = plot.curves;
  if (plot.stacked) {
    stack(curves);
    std::ranges::reverse(curves);  // the tallest is painted first
  }
  Point lowest;
  Point highest;
  for (const Curve& curve : curves) {
    for (const Point point : curve.points) {
      lowest.y = std::min(lowest.y, point.y);
      highest = {std::max(highest.x, point.x), std::max(highest.y, point.y)};
    }
  }
  const std::string unit =
      plot.unit == Unit::bytes ? std::string(split(format_amount(highest.y - lowest.y), ' ').back()) : "";
  const double scale = bytes_per(unit).value_or(1);
  const Scale across(0, highest.x);
  const Scale up(lowest.y / scale, highest.y / scale);
  const auto x_of = [&](double x) { return across.place(x, left, right); };

  std::string body;
  for (const auto& [name, stretch] : plot.bands) body += band(name, x_of(stretch.from), x_of(stretch.to));
  body += gridlines(across, up);
  for (const Curve& curve : curves) {
    Strings corners;
    for (const Point point : curve.points)
      corners.push_back(fmt::format("{:.0f} {:.0f}", x_of(point.x), up.place(point.y / scale, bottom, top)));
    const std::string path = "M" + join(corners, " ");
    body += plot.stacked
                ? area(curve, fmt::format("{}V{}H{:.0f}", path, bottom, x_of(curve.points.front().x)))
                : stroke(curve, path);
  }
  body += label(width / 2, 18, "middle", plot.title, R"( font-weight="bold")");
  body += label((left + right) / 2, bottom + 35, "middle", plot.x_label);
  body += label(-(top + bottom) / 2, 14, "middle", plot.y_label + (unit.empty() ? "" : " (" + unit + ")"),
                R"svg( transform="rotate(-90)")svg");
  const std::size_t legend_rows = (curves.size() + legend_columns(plot) - 1) / legend_columns(plot);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" role="img" )"
      R"(font-family="sans-serif" font-size="13"><title>{2}</title><style>.ground{{fill:#fff}}text{{fill:#222}})"
      R"(@media(prefers-color-scheme:dark){{.ground{{fill:#121212}}text{{fill:#e6e6e6}}}}</style>)"
      R"(<rect class="ground" width="{0}" height="{1}"/>{3}{4}</svg>)",
      width, legend_top + legend_row * static_cast<double>(legend_rows), escape_xml(plot.title), body,
      legend(plot));
}

}  // namespace memslope
