#include "apps/lsp/workspace.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/diagnostic.hpp"
#include "base/output.hpp"

namespace qpn::lsp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_prefix = "std.";

bool is_embedded(const SourceFile& file) { return file.path().starts_with(standard_prefix); }

std::string file_uri(const std::string& path) {
  std::string uri = "file://";
  for (const unsigned char byte : fs::absolute(path).lexically_normal().string()) {
    const bool is_plain = std::isalnum(byte) != 0 ||
                          std::string_view("/-._~").find(static_cast<char>(byte)) != std::string_view::npos;
    uri += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// Empty if the user has no cache.
fs::path standard_folder() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "qpn" / "std";
  return home != nullptr ? fs::path(home) / ".cache" / "qpn" / "std" : fs::path();
}

/// The folder is named after the text, so that no version of the compiler disturbs another's copy.
std::string cached_copy(const SourceFile& file) {
  if (standard_folder().empty())
    throw Error(Code::output, "set HOME, so that the standard library can be shown");
  const auto folder = standard_folder() / fmt::format("{:x}", std::hash<std::string_view>()(file.text()));
  const auto path = folder / (file.path().substr(standard_prefix.size()) + ".qpn");
  if (!fs::exists(path)) {
    fs::create_directories(folder);
    write_file(path, file.text());
    fs::permissions(path, fs::perms::owner_read);
  }
  return path;
}

void collect(const fs::path& folder, bool descends, std::set<std::string>& files) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const auto name = entry->path().filename().string();
    if (!descends || name.starts_with('.') || name == "node_modules") entry.disable_recursion_pending();
    if (name.ends_with(".qpn")) files.insert(identity_of(entry->path()));
  }
}

}  // namespace

std::string path_of(std::string_view uri) {
  if (!uri.starts_with("file:")) return std::string(uri);
  uri.remove_prefix(uri.starts_with("file://") ? std::min(uri.find('/', 7), uri.size()) : 5);
  std::string path;
  while (!uri.empty()) {
    unsigned char byte = uri.front();
    const bool is_escape = byte == '%' && uri.size() >= 3 &&
                           std::from_chars(uri.data() + 1, uri.data() + 3, byte, 16).ptr == uri.data() + 3;
    path += static_cast<char>(byte);
    uri.remove_prefix(is_escape ? 3 : 1);
  }
  return path;
}

bool is_standard(const SourceFile& file) {
  return is_embedded(file) ||
         (!standard_folder().empty() && file.path().starts_with((standard_folder() / "").string()));
}

void Workspace::put(const std::string& uri, std::int64_t version, std::string text) {
  const auto path = path_of(uri);
  documents_[identity_of(path)] = {uri, path, version, std::make_shared<const std::string>(std::move(text))};
}

const Document* Workspace::find(const std::string& path) const {
  const auto found = documents_.find(identity_of(path));
  return found != documents_.end() ? &found->second : nullptr;
}

Loader Workspace::loader() const {
  return [this](const std::string& path) {
    if (const auto* document = find(path)) return *document->text;
    // Reading a pipe or a device could block, or take the editor's own messages.
    std::error_code error;
    if (path == "-" || (fs::exists(path, error) && !fs::is_regular_file(path, error)))
      throw Error(Code::import, fmt::format("`{}` is not a regular file", path));
    return read_file(path);
  };
}

Positions Workspace::positions(const SourceFile& file) const {
  const auto* document = find(file.path());
  return Positions(file, document != nullptr && document->text->starts_with(byte_order_mark));
}

std::string Workspace::uri_of(const SourceFile& file) const {
  if (const auto* document = find(file.path())) return document->uri;
  return file_uri(is_embedded(file) ? cached_copy(file) : file.path());
}

std::set<std::string> Workspace::files_near(const std::string& path) const {
  std::set<std::string> files;
  for (const auto& [identity, document] : documents_) files.insert(identity);
  for (const auto& folder : folders) collect(folder, true, files);
  collect(fs::path(path).parent_path(), false, files);
  return files;
}

}  // namespace qpn::lsp
