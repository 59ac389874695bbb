#include <cctype>

#include "report/render/document.h"

namespace memslope {
namespace {

std::string escaped(std::string_view raw) {
  const std::string text = printable(trim(raw));
  const auto is_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool inside_word = is_word(at - 1) && is_word(at + 1);
    const bool starts_list = at == 0 && has(std::string_view("-+="), letter) && !is_word(1);
    if (has(std::string_view("\\`*[]|~$#"), letter) || (letter == '_' && !inside_word) || starts_list)
      result += '\\';
    result += letter == '\n' ? "<br>" : escape_xml(std::string(1, letter));
    // GitHub would notify a user, or link an issue.
    if (letter == '@' || letter == '#') result += "<!---->";
  }
  return replace_all(replace_all(result, "&quot;", "\""), "&#39;", "'");
}

std::string table_row(Strings cells) {
  for (auto& cell : cells) cell = escaped(cell);
  return "| " + join(cells, " | ") + " |\n";
}

std::string markdown_of(const Block& block) {
  std::string text;
  switch (block.kind) {
    case Block::Kind::title:
      return "# " + escaped(block.text) + "\n";
    case Block::Kind::heading:
      return "## " + escaped(block.text) + "\n";
    case Block::Kind::link:
      return "Source: " + (is_web_address(block.text) ? "<" + block.text + ">" : escaped(block.text)) + "\n";
    case Block::Kind::list:
      for (const auto& item : block.rows.front()) text += "- " + escaped(item) + "\n";
      return text;
    case Block::Kind::table:
      text =
          table_row(block.rows.front()) + "|" + join(Strings(block.rows.front().size(), "---"), "|") + "|\n";
      for (std::size_t row = 1; row < block.rows.size(); ++row) text += table_row(block.rows[row]);
      return text;
    case Block::Kind::facts:
      if (!block.text.empty()) text = escaped(block.text) + "\n\n";
      for (const Strings& fact : block.rows)
        text += "- **" + escaped(fact.front()) + "** " + escaped(fact.back()) + "\n";
      return text;
    case Block::Kind::code:
      text = "```";
      while (block.text.find(text) != std::string::npos) text += '`';
      return text + block.markup + "\n" + printable(trim(block.text)) + "\n" + text + "\n";
    case Block::Kind::fold:
      return "<details><summary>" + escape_xml(replace_all(block.text, "\n", " ")) + "</summary>\n";
    case Block::Kind::end_of_fold:
      return "</details>\n";
    default:
      return escaped(block.text) + "\n";
  }
}

}  // namespace

std::string to_markdown(const Document& document) {
  Strings parts;
  for (const Block& block : document.blocks) {
    if (block.kind != Block::Kind::figure) {
      parts.push_back(markdown_of(block));
    } else if (!block.text.empty()) {
      parts.push_back(markdown_of({Block::Kind::code, block.text}));
    }
  }
  return join(parts, "\n");
}

}  // namespace memslope
