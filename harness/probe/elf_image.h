// Reads the dynamic section of a program or library as it lies in memory. A file on disk may have been
// replaced since it was loaded.
#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace memslope::probe {

// `Memory` has at<Value>(address), which gives zeros where there is nothing to read.
template <typename Memory>
class ElfImage {
 public:
  ElfImage(Memory& memory, std::uintptr_t bias, std::uintptr_t dynamic)
      : memory_(memory), bias_(bias), dynamic_(dynamic) {}

  // Zero if the dynamic section has no such entry.
  [[nodiscard]] std::uintptr_t value_of(std::int64_t tag) const {
    for (std::uintptr_t at = dynamic_; at != 0; at += sizeof(Elf64_Dyn)) {
      const auto entry = memory_.template at<Elf64_Dyn>(at);
      if (entry.d_tag == tag || entry.d_tag == DT_NULL) return entry.d_tag == tag ? entry.d_un.d_val : 0;
    }
    return 0;
  }

  // The loader adds the bias to these entries only if it can write to them.
  [[nodiscard]] std::uintptr_t address_of(std::int64_t tag) const {
    const std::uintptr_t value = value_of(tag);
    return value != 0 && value < bias_ ? value + bias_ : value;
  }

  [[nodiscard]] Elf64_Sym symbol(std::size_t index) const {
    return memory_.template at<Elf64_Sym>(symbols_ + index * sizeof(Elf64_Sym));
  }
  [[nodiscard]] std::uintptr_t name_of(const Elf64_Sym& symbol) const { return names_ + symbol.st_name; }
  [[nodiscard]] std::uintptr_t place_of(const Elf64_Sym& symbol) const { return bias_ + symbol.st_value; }

  void for_each_export(auto visit) const {
    for (std::uint32_t bucket = 0; bucket < table_.buckets; ++bucket) for_each_in(bucket, visit);
  }

  [[nodiscard]] std::optional<Elf64_Sym> find(std::string_view name) const {
    std::uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<unsigned char>(letter);
    std::optional<Elf64_Sym> found;
    if (table_.buckets == 0) return found;
    for_each_in(hash % table_.buckets, [&](const Elf64_Sym& symbol) {
      std::uintptr_t at = name_of(symbol);
      for (const char letter : name) {
        if (memory_.template at<char>(at++) != letter) return;
      }
      if (memory_.template at<char>(at) == '\0') found = symbol;
    });
    return found;
  }

 private:
  // How DT_GNU_HASH begins.
  struct HashTable {
    std::uint32_t buckets;
    std::uint32_t first_symbol;
    std::uint32_t filter_words;
    std::uint32_t filter_shift;
  };

  void for_each_in(std::uint32_t bucket, auto visit) const {
    const auto word = [&](std::size_t index) {
      return memory_.template at<std::uint32_t>(hashes_ + sizeof(HashTable) +
                                                table_.filter_words * sizeof(std::uint64_t) + 4 * index);
    };
    for (std::uint32_t index = word(bucket); index != 0; ++index) {
      if (const Elf64_Sym each = symbol(index); each.st_shndx != SHN_UNDEF) visit(each);
      const std::uint32_t hash = word(std::size_t{table_.buckets} + index - table_.first_symbol);
      if (hash % 2 == 1 || hash == 0) break;
    }
  }

  Memory& memory_;
  std::uintptr_t bias_;
  std::uintptr_t dynamic_;
  std::uintptr_t symbols_ = address_of(DT_SYMTAB);
  std::uintptr_t names_ = address_of(DT_STRTAB);
  std::uintptr_t hashes_ = address_of(DT_GNU_HASH);
  HashTable table_ = hashes_ != 0 ? memory_.template at<HashTable>(hashes_) : HashTable();
};

}  // namespace memslope::probe
