// Masks each kind of text that a record takes from its user. Masking twice changes nothing more.
#pragma once

#include <string>

namespace memslope {

inline constexpr const char* mask = "***";

// Takes out the home folder, and the names of the user and the host.
std::string without_names(std::string text);

// Leaves only the scheme of each.
std::string without_urls(const std::string& text);

// Replaces it wherever no letter or digit adjoins it.
std::string replace_word(std::string text, const std::string& word, const std::string& replacement);

// Keeps the words that are spelled as names.
std::string masked_name(const std::string& text);

// Of an option or an environment variable with that name.
std::string masked_value(const std::string& name, const std::string& value);

// A shell's command line. It keeps the program, scripts, the options' names, and their harmless values.
std::string masked_command(const std::string& line);

// A regular expression. It keeps common words.
std::string masked_pattern(const std::string& pattern);

// One line of Python or C++, without its comment and its literals, unless those are common words or plain
// numbers.
std::string masked_source(const std::string& line, bool is_python);

// A key that is not made of common words becomes [*].
std::string masked_holder_path(const std::string& path);

}  // namespace memslope
