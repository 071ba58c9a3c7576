#pragma once

#include "api/session.hpp"
#include "qpn/model.hpp"
#include "write/draw/draw.hpp"

namespace qpn {

/// The library's own way in and out of the public types.
struct Access {
  static Net net(std::shared_ptr<Session> session, InstancePtr instance) {
    return {std::move(session), std::move(instance)};
  }
  static Model model(std::shared_ptr<Session> session) { return Model(std::move(session)); }
  static NetArgument argument(Value value) {
    NetArgument made;
    made.value_ = std::make_shared<const Value>(std::move(value));
    return made;
  }

  static const InstancePtr& instance(const Net& net) { return net.instance_; }
  static Session& session(const Model& model) { return *model.session_; }
  static const Value& value(const NetArgument& argument) { return *argument.value_; }
  static const Result& result(const Answer& answer) { return *answer.result_; }
};

SessionOptions session_options_of(const ModelOptions& options);

/// Throws unless there is one for each parameter, and a net just where one is taken.
void check_arguments(const Callee& callee, std::span<const Value> arguments);

/// Throws an `output` error unless the format is that of a picture.
PictureFormat picture_named(const std::string& format);

/// A declaration up to its body, on one line.
std::string heading_of(const NetDeclaration& net, const Sources& sources);
std::string heading_of(const Definition& definition, const Sources& sources);

}  // namespace qpn
