// A table is the first row that most lines resemble, or whose header repeats, with the rows after it.
#include "logs/steps.h"

namespace memslope {
namespace {

// For rows that were parted from their header, as by grep: the tool, how a row starts, and the header.
const std::vector<std::array<const char*, 3>> tools = {
    {"free", R"(Mem:( +\d\S*){6}( +[^\d ].*)? *$)", "name total used free shared buff/cache available"},
    {"free -w", R"(Mem:( +\d\S*){7}( +[^\d ].*)? *$)", "name total used free shared buffers cache available"},
    {"top", R"(\d+ \S+ +\S+ +-?\d+( +\S+){3} [A-Z] )",
     "PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND"},
    {"ps aux", R"(\S+ +\d+( +[\d.]+){4} \S+ +[A-Z])",
     "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND"},
    {"docker stats", R"([0-9a-f]{12} +\S+ +[\d.]+%)",
     "CONTAINER  NAME  CPU %  MEM USAGE  MEM %  NET  DISK  PIDS"},
    {"kubectl top", R"((\S+ +){1,3}\d+m +\d+Mi *$)", "process CPU(cores) MEMORY(bytes)"},
    {"mprof", R"(MEM [\d.]+ \d{10})", "process MEM (MiB) time"}};

struct Layout {
  char delimiter = blanks;
  Entries header;
  std::optional<std::size_t> phrase;  // the column whose cells may have blanks
  std::optional<std::size_t> memory;  // a line with text in this column is no row
};

bool has_number(const Entries& cells) { return std::ranges::any_of(cells, &Entry::is_number); }
bool has_digits(std::string_view line) { return line.find_first_of("0123456789") != std::string_view::npos; }

bool names_memory(std::string_view line) { return says(line, memory_words + "|used|[kmg]i?b|bytes"); }

// Nothing unless the line has a value, and a cell for each name. `free` has fewer for swap.
Entries row_of(std::string_view line, const Layout& layout) {
  Entries cells = cells_of(line, layout.delimiter);
  const std::size_t width = layout.header.size();
  if (layout.phrase && cells.size() > width) {
    const auto phrase = std::span(cells).subspan(*layout.phrase, cells.size() - width + 1);
    phrase[0] = {{phrase[0].text.begin(), phrase.back().text.end()}, Kind::text};
    cells.erase(cells.begin() + *layout.phrase + 1, cells.begin() + *layout.phrase + phrase.size());
  }
  const bool may_end_in_words = layout.delimiter == blanks && cells[0].text.ends_with(':');
  while (cells.size() > width && (cells.back().text.empty() || (may_end_in_words && cells.back().is_text())))
    cells.pop_back();
  if (cells.size() != width && !(cells.size() == 4 && width > 4 && cells[0].text == "Swap:")) return {};
  if (layout.memory && (*layout.memory >= cells.size() || cells[*layout.memory].is_text())) return {};
  const auto lacks_memory = [&](const Entry& cell) {
    return cell.kind == Kind::blank && !line.empty() &&
           (width == 1 || names_memory(layout.header[&cell - cells.data()].text));
  };
  const bool has_value = width == 1 ? has_number(cells) : std::ranges::any_of(cells, &Entry::is_value);
  return (has_value || std::ranges::any_of(cells, lacks_memory)) && !line.starts_with('#') ? cells
                                                                                           : Entries();
}

// Under a tool's header, a name of memory stands over a number. Wide gaps part names that have blanks.
std::optional<Layout> listing(std::string_view header, std::string_view row) {
  const Entries cells = cells_of(row, blanks);
  const bool single_words = says(header, "command|cmd") || cells_of(header, blanks).size() == cells.size();
  for (const char gaps : {single_words ? blanks : wide_gaps, single_words ? wide_gaps : blanks}) {
    Layout layout{.header = cells_of(header.substr(header.starts_with('#') ? 1 : 0), gaps)};
    const auto is_command = [](const Entry& name) { return says(name.text, "command|cmd|args|^process$"); };
    if (const auto command = std::ranges::find_if(layout.header, is_command); command != layout.header.end())
      layout.phrase = command - layout.header.begin();
    else if (cells.back().is_text() && (cells[0].is_value() || gaps == wide_gaps))
      layout.phrase = layout.header.size() - 1;
    else if (header.starts_with(' ') && cells.size() > layout.header.size())
      layout.header.emplace(layout.header.begin());  // over the rows' labels
    for (std::size_t at = 0; const Entry& cell : row_of(row, layout)) {
      layout.memory = at;
      if (says(layout.header[at++].text, memory_words + "|used|size") && cell.is_number()) return layout;
    }
  }
  return std::nullopt;
}

// "0,512" and "1,514" are a step and a value. "639,49" and "640,93" are one value each, by two of three
// signs: few digits after the comma, uneven steps, and a unit above.
bool first_cell_counts(const Lines& sample, std::string_view above) {
  Numbers firsts;
  std::set<double> gaps;
  for (const std::string_view line : sample) {
    if (matches(line, R"("?\d+[-/.:].*,)")) return true;
    if (matches(line, R"( *"?\d+"?,)")) firsts.push_back(cells_of(line, ',')[0].roughly());
  }
  for (std::size_t at = 1; at < firsts.size(); ++at) gaps.insert(firsts[at] - firsts[at - 1]);
  if (gaps.empty() || *gaps.begin() <= 0) return gaps.empty();
  const bool are_short = std::ranges::none_of(sample, [](auto row) { return matches(row, R"(\d+,...)"); });
  const int signs = int{are_short} + int{gaps.size() > 1} + int{unit_in(above).kind == Kind::bytes};
  return signs < 2 || firsts[0] <= *gaps.begin() || firsts[0] > 1e9;
}

std::optional<Layout> layout_of(std::string_view above, std::string_view row, const Entries& cells,
                                char delimiter, const Lines& sample) {
  const bool has_text = std::ranges::any_of(cells, &Entry::is_text);
  if (!has_number(cells) || (cells.size() == 1) != (delimiter == '\n')) return std::nullopt;
  Entries header = cells_of(above, delimiter);
  // The commas in "rss: 1,203,949 bytes" part no cells, and a sentence above "step 5 rss 812" is no header.
  const char* cut_number = R"(.*(([a-z] *[:=]|\w [^ ,]+ )[^,]*(?<![\d:.])\d{1,3},\d{3}\b|[^, ]  +\d+,\d))";
  const bool is_headed = header.size() == cells.size() && says(above, memory_words) && !has(above, ':');
  if (delimiter == ',' && has_text && !is_headed && matches(row, cut_number)) return std::nullopt;
  if (delimiter == '\t' && header[0].text.ends_with(':')) return std::nullopt;  // as in /proc/PID/status
  if (delimiter == blanks) {
    const auto is_label = [](const Entry& cell) { return says(cell.text, step_words + "|" + memory_words); };
    const bool is_prose =
        std::ranges::any_of(cells, is_label) || (cells[0].is_text() && !matches(above, "[A-Z]{3}"));
    auto layout = is_prose && !matches(above, R"(.*\S  +\S)") ? std::nullopt : listing(above, row);
    if (layout || has_text) return layout;
  } else if (header.size() > 1 && std::abs(std::ssize(header) - std::ssize(cells)) == 1) {
    header.resize(cells.size());
  }
  if (header.size() == cells.size()) return Layout{delimiter, header};
  if (has_text || (delimiter == ',' && !first_cell_counts(sample, above))) return std::nullopt;
  return Layout{delimiter, Entries(cells.size())};
}

Log read_rows(Lines& lines, std::size_t first, const Entry& opening, const Layout& layout) {
  Log log{.delimiter = layout.delimiter};
  for (const Entry& name : layout.header) {
    const std::string_view text = trim(name.text.substr(name.text.starts_with('#') ? 1 : 0));
    log.columns.push_back({std::string(name.kind == Kind::clock ? "time" : text)});
  }
  std::vector<unsigned> misfits;
  for (auto line = static_cast<unsigned>(first) + 1; line <= lines.size(); ++line) {
    std::string_view& text = lines[line - 1];
    if (layout.delimiter == '|' && !has_digits(text) &&
        std::ranges::equal(cells_of(text, '|'), layout.header, {}, &Entry::text, &Entry::text))
      log.repeats.push_back({.line = line});
    if (Entries row = row_of(text, layout); !row.empty() && (opening.is_text() || !row[0].is_text())) {
      for (std::size_t at = 0; at < row.size(); ++at)
        log.columns[at].entries.push_back({row[at].text, row[at].kind, line, row[at].scale});
      text = {};
      continue;
    }
    if (!has_digits(text)) continue;
    const Entries cells = cells_of(text, layout.delimiter);
    const bool is_remark = has(text, ':') && (cells[0].is_text() || cells.size() == 1);
    const bool is_header = cells.back().text == layout.header.back().text;
    if (!is_header && (!is_remark || cells[0].text == opening.text)) misfits.push_back(line);
  }
  if (!misfits.empty())
    log.notes = {fmt::format("Misshapen rows left out: {}, from line {}.", misfits.size(), misfits[0])};
  return log;
}

}  // namespace

Log read_table(Lines& lines) {
  const Lines sample(lines.begin(), lines.begin() + std::min<std::ptrdiff_t>(std::ssize(lines), 500));
  const auto with_digits = std::ranges::count_if(sample, has_digits);
  const auto most_lines = [&](auto& fits) { return 2 * std::ranges::count_if(sample, fits) >= with_digits; };
  for (const char delimiter : {'\t', ';', '|', ',', blanks, '\n'}) {
    std::string_view above;  // the last line with words and no number
    for (std::size_t row = 0, top = 0; row < sample.size(); ++row) {
      const Entries cells = cells_of(sample[row], delimiter);
      if (const auto layout = layout_of(above, sample[row], cells, delimiter, sample)) {
        const auto fits = [&](auto line) {
          const Entries other = row_of(line, *layout);
          return !other.empty() && other[0].is_text() == cells[0].is_text();
        };
        if (most_lines(fits) || (layout->memory && std::ranges::count(sample, above) > 3))
          return read_rows(lines, layout->header.back().is_text() ? top + 1 : row, cells[0], *layout);
      }
      const auto is_word = [](auto& cell) { return cell.is_text() && matches(cell.text, ".*[^-=:+| ]"); };
      // A row that lacks its value is no new header.
      const bool is_gap = !names_memory(sample[row]) && names_memory(above) && cells.size() > 1 &&
                          delimiter != blanks && cells_of(above, delimiter).size() == cells.size();
      if (!has_number(cells) && !is_gap && std::ranges::any_of(cells, is_word)) above = sample[top = row];
    }
  }
  for (const auto& [tool, start, header] : tools) {
    const auto fits = [&](auto line) { return matches(trim(line.substr(clock_length(line))), start); };
    const auto row = std::ranges::find_if(sample, fits);
    if (row == sample.end() || (std::ranges::count_if(sample, fits) < 4 && !most_lines(fits))) continue;
    const std::string names = (clock_length(*row) > 0 ? "time  " : "") + std::string(header);
    const auto layout = listing(names, *row);
    if (!layout) continue;
    Log log = read_rows(lines, row - sample.begin(), cells_of(*row, blanks)[0], *layout);
    log.notes.push_back(fmt::format("The rows have no header, and are read as those of {}.", tool));
    return log;
  }
  return {};
}

}  // namespace memslope
