#include <fmt/format.h>

#include "report/render/document.h"

namespace memslope {
namespace {

constexpr const char* page = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}</body>
</html>
)";

constexpr const char* style = R"(:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 0 auto; padding: 1rem; }
p, li, h1, h2, summary { max-width: 52rem; overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; padding-top: 1rem; border-top: 1px solid #8886; max-width: none; }
.wide, pre { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .6rem; text-align: left; vertical-align: top; border-bottom: 1px solid #8885; min-width: 5rem; }
th { border-bottom: 2px solid #888; }
pre { padding: .75rem; background: #8882; font-size: .875rem; }
figure { display: inline-block; width: min(100%, 36rem); margin: .5rem 0; vertical-align: top; }
figure svg { width: 100%; height: auto; }
)";

std::string anchor_of(const Block& heading) { return std::string(split(heading.text, ':').front()); }

// A row's first cell links to the heading of that name.
std::string html_table(const std::vector<Strings>& rows, const Strings& anchors) {
  std::string html = "<div class=\"wide\" tabindex=\"0\"><table>\n";
  for (const Strings& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      const char* pattern =
          &cell == row.data() && has(anchors, cell) ? R"(<td><a href="#{0}">{0}</a></td>)" : "<td>{0}</td>";
      html += fmt::format(fmt::runtime(&row == rows.data() ? "<th>{0}</th>" : pattern), escape_xml(cell));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>";
}

// A figure's markup is our own. All other text is escaped.
std::string html_of(const Block& block, const Strings& anchors) {
  const std::string text = escape_xml(block.text);
  std::string items;
  switch (block.kind) {
    using enum Block::Kind;
    case title:
      return "<h1>" + text + "</h1>";
    case heading:
      return fmt::format(R"(<h2 id="{}">{}</h2>)", escape_xml(anchor_of(block)), text);
    case link:
      return is_web_address(block.text) ? fmt::format(R"(<p>Source: <a href="{0}">{0}</a></p>)", text)
                                        : "<p>Source: " + text + "</p>";
    case list:
      for (const std::string& item : block.rows.front()) items += "<li>" + escape_xml(item) + "</li>";
      return "<ul>" + items + "</ul>";
    case table:
      return html_table(block.rows, anchors);
    case facts:
      for (const Strings& fact : block.rows)
        items += fmt::format("<li><b>{}</b> {}</li>", escape_xml(fact.at(0)),
                             replace_all(escape_xml(fact.at(1)), "\n", "<br>"));
      return fmt::format("{}<ul>{}</ul>", text.empty() ? "" : "<p>" + text + "</p>\n", items);
    case code:
      return "<pre>" + text + "</pre>";
    case figure:
      return "<figure>" + block.markup + "</figure>";
    case fold:
      return "<details><summary>" + text + "</summary>";
    case end_of_fold:
      return "</details>";
    default:
      return "<p>" + text + "</p>";
  }
}

}  // namespace

std::string escape_xml(std::string_view text) {
  std::string result = replace_all(printable(text), "&", "&amp;");
  for (const auto& [letter, entity] :
       {std::pair("<", "&lt;"), {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}}) {
    result = replace_all(std::move(result), letter, entity);
  }
  return result;
}

std::string to_html(const Document& document) {
  Strings anchors;
  for (const Block& block : document.blocks) {
    if (block.kind == Block::Kind::heading) anchors.push_back(anchor_of(block));
  }
  std::string body;
  for (const Block& block : document.blocks) body += html_of(block, anchors) + "\n";
  return fmt::format(page, escape_xml(document.blocks.at(0).text), style, body);
}

}  // namespace memslope
