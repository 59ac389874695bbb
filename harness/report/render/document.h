// A report before it has a format. Every string in it is plain text; only the renderers know markup.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace memslope {

struct Block {
  enum class Kind { title, heading, paragraph, link, list, table, facts, code, figure, fold, end_of_fold };

  Kind kind = Kind::paragraph;
  std::string text;
  std::vector<Strings>
      rows;            // a table's, header first; one row of a list's items; or facts, each with its label
  std::string markup;  // a figure's SVG, or the language of code; never a user's text
};

struct Document {
  std::vector<Block> blocks;

  void add(Block::Kind kind, std::string text = "") {
    blocks.push_back({.kind = kind, .text = std::move(text)});
  }
  void paragraph(std::string text) {
    if (!text.empty()) add(Block::Kind::paragraph, std::move(text));
  }
  void list(Strings items) {
    if (!items.empty()) blocks.push_back({.kind = Block::Kind::list, .rows = {std::move(items)}});
  }
  void table(std::vector<Strings> rows) {
    if (rows.size() > 1) blocks.push_back({.kind = Block::Kind::table, .rows = std::move(rows)});
  }
};

// Markdown shows a figure's text, if it has any. Text leaves figures out, and what is folded unless it
// `unfolds`.
std::string to_text(const Document& document, bool unfolds = false);
std::string to_markdown(const Document& document);
std::string to_html(const Document& document);

// Without control characters, but for line breaks.
std::string printable(std::string_view text);
std::string escape_xml(std::string_view text);

// A link's text is its address, and becomes a link only if it is a plain https one.
bool is_web_address(std::string_view text);

}  // namespace memslope
