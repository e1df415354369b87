// Serves a remote run's control socket on your machine, so that the subcommands treat it like any
// other session. Each client has a thread. The clients are the user's own. What comes from the
// other machine is hostile: it cannot speak for another session, open a port here or use the
// clipboard.
#pragma once

#include "features/remote/home/published_ports.h"
#include "features/remote/home/remote_control.h"
#include "supervisor/session/record.h"

namespace jail::remote {

/// Its threads never end, so it must last as long as the process.
class ControlProxy {
 public:
  /// `leave` ends the process, when the user stops a session that cannot be reached.
  ControlProxy(const plan::PartialPlan& plan, supervisor::Record record, std::string url,
               RemoteControl& control, PublishedPorts& ports, std::function<void()> leave)
      : plan_(plan),
        record_(std::move(record)),
        url_(std::move(url)),
        control_(control),
        ports_(ports),
        leave_(std::move(leave)) {}

  void listen(sys::Fd socket);
  /// Adds the viewer that is attached from the start. Its terminal is on `channel` of `connection`.
  void add_first_viewer(sys::Fd viewer, terminal::Size size, sys::Fd channel,
                        std::shared_ptr<Connection> connection);
  /// Gives the viewers a moment to show the last output, and answers those who wait for the end.
  void conclude(int status);

 private:
  struct Viewer {
    Json size;
    Json remote_id;
  };

  void serve(sys::Fd client);
  /// False if the client's connection takes no further request.
  bool answer(sys::Fd& client, const supervisor::RpcRequest& request);
  Json result_of(const supervisor::RpcRequest& request, int client);
  Json status();
  Json stop(const Json& params);
  Json own_question(Json question) const;
  Json resize(Json params);
  void watch_questions(int client, const Json& id);
  int add_viewer(const Json& params, const Json& remote_id);
  void show(int client, int id, RemoteControl::Reply attached);

  const plan::PartialPlan& plan_;
  const supervisor::Record record_;
  const std::string url_;
  RemoteControl& control_;
  PublishedPorts& ports_;
  const std::function<void()> leave_;
  std::mutex mutex_;  ///< Guards the members below.
  std::condition_variable changed_;
  std::map<int, Viewer> viewers_;
  int viewers_so_far_ = 0;
  std::vector<std::pair<sys::Fd, Json>> waiting_;
};

}  // namespace jail::remote
