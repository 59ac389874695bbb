#include <fmt/format.h>

#include <cctype>

#include "report/render/document.h"

namespace memslope {
namespace {

constexpr std::size_t line_width = 100;

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

std::string wrapped(std::string_view text, const std::string& indent) {
  Strings lines;
  const std::string clean = printable(text);
  for (const auto line : split(clean, '\n')) {
    lines.emplace_back();
    for (const auto word : split(line, ' ')) {
      if (!lines.back().empty() && width_of(lines.back()) + width_of(word) + indent.size() >= line_width)
        lines.emplace_back();
      lines.back() += (lines.back().empty() ? "" : " ") + std::string(word);
    }
  }
  return join(lines, "\n" + indent) + "\n";
}

std::string aligned(std::vector<Strings> rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (Strings& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = replace_all(printable(row[column]), "\n", " ");
      widths.at(column) = std::max(widths.at(column), width_of(row[column]));
    }
  }
  std::string text;
  for (Strings& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      row[column].append(widths[column] - width_of(row[column]), ' ');
    const std::string line = "  " + join(row, "  ");
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string text_of(const Block& block) {
  std::string text;
  switch (block.kind) {
    case Block::Kind::list:
      for (const auto& item : block.rows.front()) text += "- " + wrapped(item, "  ");
      return text;
    case Block::Kind::table:
      return aligned(block.rows);
    case Block::Kind::facts:
      if (!block.text.empty()) text = wrapped(block.text, "");
      for (const Strings& fact : block.rows)
        text += fmt::format("  {:9} {}", fact.front(), wrapped(fact.back(), std::string(12, ' ')));
      return text;
    case Block::Kind::code:
      return "    " + replace_all(printable(trim(block.text)), "\n", "\n    ") + "\n";
    default:
      return wrapped(block.text, "");
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string clean;
  for (const char letter : text) {
    const bool control = std::iscntrl(static_cast<unsigned char>(letter)) != 0 && letter != '\n';
    clean += control ? ' ' : letter;
  }
  return clean;
}

bool is_web_address(std::string_view text) {
  return text.starts_with("https://") && std::ranges::all_of(text, [](char letter) {
           return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                  has(std::string_view(":/.-_#?=%"), letter);
         });
}

std::string to_text(const Document& document, bool unfolds) {
  std::string text;
  bool folded = false;
  Block::Kind previous = Block::Kind::heading;
  for (const Block& block : document.blocks) {
    if (block.kind == Block::Kind::fold || block.kind == Block::Kind::end_of_fold) {
      folded = block.kind == Block::Kind::fold && !unfolds;
    } else if (!folded && block.kind != Block::Kind::figure) {
      text += (previous == Block::Kind::heading ? "" : "\n") + text_of(block);
      previous = block.kind;
    }
  }
  return text;
}

}  // namespace memslope
