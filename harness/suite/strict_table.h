#pragma once

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/names.h"

namespace memslope {

// A TOML table in which a key that nobody asked for is an error.
class StrictTable {
 public:
  StrictTable(const toml::node& node, const Strings& keys) : table_(node.as_table()) {
    if (table_ == nullptr) fail(node, "a table is expected");
    for (const auto& [key, value] : *table_) {
      if (!has(keys, key.str())) fail(value, unknown_name("key", std::string(key.str()), keys).what());
    }
  }

  [[noreturn]] static void fail(const toml::node& node, const std::string& cause) {
    throw InputError(fmt::format("line {}: {}", node.source().begin.line, cause));
  }
  [[noreturn]] void fail(const std::string& cause) const { fail(*table_, cause); }

  [[nodiscard]] const toml::node* find(const std::string& key) const { return table_->get(key); }

  [[nodiscard]] const toml::node& at(const std::string& key) const {
    if (find(key) == nullptr) fail("'" + key + "' is missing");
    return *find(key);
  }

  // Any text will do where `valid` is empty.
  static std::string text_of(const toml::node& node, const Strings& valid = {}) {
    const auto text = node.value<std::string>();
    if (!text) fail(node, "a string is expected");
    if (!valid.empty() && !has(valid, *text)) fail(node, unknown_name("value", *text, valid).what());
    return std::string(trim(*text));
  }

  [[nodiscard]] std::string text(const std::string& key, const Strings& valid = {}) const {
    return text_of(at(key), valid);
  }

  [[nodiscard]] std::string optional_text(const std::string& key, const Strings& valid = {}) const {
    return find(key) != nullptr ? text(key, valid) : "";
  }

  // One of some enumerators.
  template <typename Values>
  [[nodiscard]] auto choice(const std::string& key, const Values& valid) const {
    return named<typename Values::value_type>(text(key, names_of(valid)));
  }

  template <Enumeration Enum>
  [[nodiscard]] std::optional<Enum> optional_choice(const std::string& key) const {
    return find(key) != nullptr ? std::optional(choice(key, every<Enum>())) : std::nullopt;
  }

  template <typename T>
  [[nodiscard]] std::optional<T> optional_value(const std::string& key, const char* expected) const {
    if (find(key) == nullptr) return std::nullopt;
    if (!at(key).value_exact<T>()) fail(at(key), std::string(expected) + " is expected");
    return at(key).value_exact<T>();
  }

  [[nodiscard]] bool flag(const std::string& key) const {
    return optional_value<bool>(key, "true or false").value_or(false);
  }

  // An array's items; a lone value counts as one item and a missing key as none.
  [[nodiscard]] std::vector<const toml::node*> items(const std::string& key) const {
    const toml::node* node = find(key);
    if (node == nullptr) return {};
    if (!node->is_array()) return {node};
    std::vector<const toml::node*> nodes;
    for (const toml::node& item : *node->as_array()) nodes.push_back(&item);
    return nodes;
  }

  [[nodiscard]] Strings texts(const std::string& key, const Strings& valid = {}) const {
    Strings words;
    for (const toml::node* item : items(key)) words.push_back(text_of(*item, valid));
    return words;
  }

  // The entries of a table with keys of the author's choice; none if the key is missing.
  [[nodiscard]] std::map<std::string, const toml::node*> entries(const std::string& key) const {
    std::map<std::string, const toml::node*> nodes;
    if (find(key) == nullptr) return nodes;
    if (!at(key).is_table()) fail(at(key), "a table is expected");
    for (const auto& [name, value] : *at(key).as_table()) nodes[std::string(name.str())] = &value;
    return nodes;
  }

 private:
  const toml::table* table_;
};

}  // namespace memslope
