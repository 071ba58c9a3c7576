#pragma once

#include <functional>
#include <string>
#include <string_view>

/// Writing that either succeeds or throws an `output` error.
namespace qpn {

using ByteSink = std::function<void(std::string_view bytes)>;

/// Replaces a file as a whole: after a failure, it is as it was. A device, a pipe, and a file that this
/// process has as a stream, such as /dev/stdout, are written to where they stand.
void write_file(const std::string& path, std::string_view bytes);
/// The same with what `produce` puts, piece by piece. If that throws, the file is as it was.
void write_file_in_pieces(const std::string& path, const std::function<void(const ByteSink& put)>& produce);

/// Whether a path, such as /dev/stdout, stands for a stream that this process has.
bool is_stream(const std::string& path);

/// Whether `write_file` would replace something.
bool is_replaced_by_writing(const std::string& path);

/// Whether two paths lead to one file that exists.
bool is_same_file(const std::string& a, const std::string& b);

void write_standard_output(std::string_view bytes);

}  // namespace qpn
