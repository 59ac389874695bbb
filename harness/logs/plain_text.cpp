// Makes UTF-8 with "\n" line ends, no terminal colours, and plain spaces, minus signs and apostrophes.
#include <boost/endian/arithmetic.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "logs/steps.h"

namespace memslope {

std::string plain_text(std::string raw) {
  const auto from_utf16 = [&]<typename CodeUnit>(CodeUnit) {
    const auto* units = reinterpret_cast<const CodeUnit*>(raw.data());
    return boost::locale::conv::utf_to_utf<char>(units, units + raw.size() / 2);
  };
  if (raw.starts_with("\xFE\xFF")) raw = from_utf16(boost::endian::big_uint16_t());
  if (raw.starts_with("\xFF\xFE") || raw.find('\0') == 1) raw = from_utf16(boost::endian::little_uint16_t());
  if (raw.find('\0') < 4096) throw InputError("it is not text; unpack it, or export it as CSV");
  // Of what `date` prints, the time of day stays.
  const boost::regex marks(
      "\x1B\\[[0-9;?]*.|\uFEFF|(\r\r?\n|\r)|(\u00A0|\u202F|\u2009)|(\u2212)|(\u2019)|"
      R"((?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) [\w ]{5,12} (\d\d:\d\d:\d\d(?: [AP]M)?)(?: [A-Z]{2,5}\b)?(?: 20\d\d\b)?)");
  return boost::regex_replace(raw, marks, "(?1\n)(?2 )(?3-)(?4')$5", boost::format_all);
}

}  // namespace memslope
