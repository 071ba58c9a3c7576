#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "apps/lsp/positions.hpp"
#include "base/identity.hpp"
#include "base/loader.hpp"
#include "base/sources.hpp"

namespace qpn::lsp {

/// The path of a `file:` URI. Any other URI, such as that of a new buffer, is its own path.
std::string path_of(std::string_view uri);

/// The text that an editor has open.
struct Document {
  std::string uri;
  std::string path;
  std::int64_t version = 0;
  std::shared_ptr<const std::string> text;
};

/// The files as the user sees them: open documents, and the disk behind them. A copy is a snapshot.
class Workspace {
 public:
  void put(const std::string& uri, std::int64_t version, std::string text);
  void close(const std::string& uri) { documents_.erase(identity_of(path_of(uri))); }
  /// Null if that file is not open.
  [[nodiscard]] const Document* find(const std::string& path) const;
  [[nodiscard]] const std::map<std::string, Document>& documents() const { return documents_; }

  /// Valid while this workspace is.
  [[nodiscard]] Loader loader() const;
  /// For places in a file, as the editor has it.
  [[nodiscard]] Positions positions(const SourceFile& file) const;
  /// Where an editor can open a file. A standard module is first written to the user's cache.
  [[nodiscard]] std::string uri_of(const SourceFile& file) const;
  /// The .qpn files that are open, in the folders, or beside `path`.
  [[nodiscard]] std::set<std::string> files_near(const std::string& path) const;

  std::vector<std::string> folders;

 private:
  std::map<std::string, Document> documents_;
};

/// Whether this is a module of the standard library, or the cache's copy of one.
bool is_standard(const SourceFile& file);

}  // namespace qpn::lsp
