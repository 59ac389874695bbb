// A table is the first row that most lines resemble, or whose header repeats, with the rows after it.
#include "logs/steps.h"

namespace memslope {
namespace {

// For rows that were parted from their header, as by grep: the tool, how a row starts, and the header.
const std::vector<std::array<const char*, 3>> tools = {
    {"free", R"(Mem:( +[\d.,]+\w*){6} *$)", "name total used free shared buff/cache available"},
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
bool matches(std::string_view line, const char* start) {
  return match_start(line, pattern(start))[0].matched;
}

// Nothing unless the line has a value, and a cell for each name. `free` has fewer for swap.
Entries row_of(std::string_view line, const Layout& layout) {
  Entries cells = cells_of(line, layout.delimiter);
  const std::size_t width = layout.header.size();
  if (layout.phrase && cells.size() > width) {
    const auto phrase = std::span(cells).subspan(*layout.phrase, cells.size() - width + 1);
    phrase[0] = {{phrase[0].text.begin(), phrase.back().text.end()}, Kind::text};
    cells.erase(cells.begin() + *layout.phrase + 1, cells.begin() + *layout.phrase + phrase.size());
  }
  while (cells.size() > width && cells.back().text.empty()) cells.pop_back();
  if (cells.size() != width && !(cells.size() == 4 && width > 4 && cells[0].text == "Swap:")) return {};
  if (layout.memory && (*layout.memory >= cells.size() || cells[*layout.memory].is_text())) return {};
  const bool has_value = width == 1 ? has_number(cells) : std::ranges::any_of(cells, &Entry::is_value);
  return has_value && !line.starts_with('#') ? cells : Entries();
}

// Under a tool's header, a name of memory stands over a number. `gaps` is what parts the names.
std::optional<Layout> listing(std::string_view header, std::string_view row, char gaps) {
  Layout layout{.header = cells_of(header.substr(header.starts_with('#') ? 1 : 0), gaps)};
  const Entries cells = cells_of(row, blanks);
  const auto is_command = [](const Entry& name) { return says(name.text, "command|cmd|args|^process$"); };
  if (const auto command = std::ranges::find_if(layout.header, is_command); command != layout.header.end())
    layout.phrase = command - layout.header.begin();
  else if (cells.back().is_text() && (cells[0].is_value() || gaps == wide_gaps))
    layout.phrase = layout.header.size() - 1;
  else if (header.starts_with(' ') && cells.size() > layout.header.size())
    layout.header.emplace(layout.header.begin());  // over the rows' labels
  const Entries fitted = row_of(row, layout);
  for (std::size_t at = 0; at < fitted.size() && !layout.memory; ++at) {
    if (fitted[at].is_number() && says(layout.header[at].text, memory_words + "|used|size"))
      layout.memory = at;
  }
  return layout.memory && fitted.size() > 1 ? std::optional(layout) : std::nullopt;
}

std::optional<Layout> listing(std::string_view header, std::string_view row) {
  const bool single_words =
      says(header, "command|cmd") || cells_of(header, blanks).size() == cells_of(row, blanks).size();
  const auto layout = listing(header, row, single_words ? blanks : wide_gaps);
  return layout ? layout : listing(header, row, single_words ? wide_gaps : blanks);
}

// "0,512" and "1,514" are a step and a value. "639,49" and "640,93" are one value each, by two of three
// signs: few digits after the comma, uneven steps, and a unit above.
bool first_cell_counts(const Lines& sample, std::string_view above) {
  Numbers firsts;
  std::set<double> gaps;
  bool may_be_decimals = true;
  for (const std::string_view line : sample) {
    const Entries cells = cells_of(line, ',');
    if (!cells[0].is_value() || cells.size() < 2) continue;
    if (cells[0].kind == Kind::clock || has(cells[0].text, '.')) return true;
    firsts.push_back(cells[0].roughly());
    if (firsts.size() > 1) gaps.insert(firsts.back() - firsts[firsts.size() - 2]);
    may_be_decimals = may_be_decimals && cells.size() == 2 && cells[1].text.size() < 3;
  }
  if (gaps.empty() || *gaps.begin() <= 0) return gaps.empty();
  const int signs = int{may_be_decimals} + int{gaps.size() > 1} + int{unit_in(above).kind == Kind::bytes};
  return signs < 2 || firsts[0] <= *gaps.begin() || firsts[0] > 1e9;
}

std::optional<Layout> layout_of(std::string_view above, std::string_view row, char delimiter,
                                const Lines& sample) {
  const Entries cells = cells_of(row, delimiter);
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
    if (!has_digits(text)) continue;
    if (Entries row = row_of(text, layout); !row.empty() && (opening.is_text() || !row[0].is_text())) {
      for (std::size_t at = 0; at < row.size(); ++at)
        log.columns[at].entries.push_back({row[at].text, row[at].kind, line, row[at].scale});
      text = {};
      continue;
    }
    const Entries cells = cells_of(text, layout.delimiter);
    const bool is_remark = (cells[0].is_text() || cells.size() == 1) && cells[0].text != opening.text;
    if (!(is_remark && has(text, ':')) && cells.back().text != layout.header.back().text)
      misfits.push_back(line);
  }
  if (!misfits.empty())
    log.notes = {fmt::format("Misshapen rows left out: {}, from line {}.", misfits.size(), misfits[0])};
  return log;
}

}  // namespace

Log read_table(Lines& lines) {
  const Lines sample(lines.begin(), lines.begin() + std::min<std::ptrdiff_t>(std::ssize(lines), 500));
  const auto most_lines = [&](const auto& fits) {
    return 2 * std::ranges::count_if(sample, fits) >= std::ranges::count_if(sample, has_digits);
  };
  for (const char delimiter : {'\t', ';', '|', ',', blanks, '\n'}) {
    std::string_view above;  // the last line with words and no number
    for (std::size_t row = 0, top = 0; row < sample.size(); ++row) {
      const Entries cells = cells_of(sample[row], delimiter);
      if (const auto layout = layout_of(above, sample[row], delimiter, sample)) {
        const auto fits = [&](auto line) {
          const Entries other = row_of(line, *layout);
          return !other.empty() && other[0].is_text() == cells[0].is_text();
        };
        if (most_lines(fits) || (layout->memory && std::ranges::count(sample, above) > 3))
          return read_rows(lines, layout->header.back().is_text() ? top + 1 : row, cells[0], *layout);
      }
      const auto is_word = [](auto& cell) { return cell.is_text() && matches(cell.text, ".*[^-=:+| ]"); };
      if (!has_number(cells) && std::ranges::any_of(cells, is_word)) above = sample[top = row];
    }
  }
  for (const auto& [tool, start, header] : tools) {
    const auto fits = [&](auto line) { return matches(trim(line.substr(clock_length(line))), start); };
    const auto row = std::ranges::find_if(sample, fits);
    if (row == sample.end() || (std::ranges::count_if(sample, fits) < 4 && !most_lines(fits))) continue;
    const std::string names = (clock_length(*row) > 0 ? "time  " : "") + std::string(header);
    if (const auto layout = listing(names, *row)) {
      Log log = read_rows(lines, row - sample.begin(), cells_of(*row, blanks)[0], *layout);
      log.notes.push_back(fmt::format("The rows have no header, and are read as those of {}.", tool));
      return log;
    }
  }
  return {};
}

}  // namespace memslope
