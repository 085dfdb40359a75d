#include <future>

#include "mpifccd/link.h"
#include "processing/core/graph_runner.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A rank's last letter of a job is `finished` or `failed`.
enum Subject : std::uint16_t { work = 1000, heartbeat, finished, failed };

/// Carries a runner's letters on the engine's thread, while the tasks run on another.
class Courier {
public:
    Courier(Link& link, GraphRunner& runner, std::chrono::duration<double> deadline)
        : link_{link}, runner_{runner}, deadline_{deadline} {
        for (int peer = 0; peer < link.ranks(); ++peer) {
            if (peer != link.rank()) {
                last_heard_.emplace(peer, Clock::now());
            }
        }
    }

    /// Returns once the tasks have ended on every rank.
    void carry(std::future<void>& tasks) {
        link_.wait_until([&] {
            read_letters();
            watch_peers();
            // Each turn costs the tasks a switch of threads, hence the wait.
            if (tasks.valid() && tasks.wait_for(500us) == std::future_status::ready) {
                attempt([&] { tasks.get(); });
                tell_all(error_ ? failed : finished);
            } else if (tasks.valid() && Clock::now() > next_beat_) {
                tell_all(heartbeat);
            }
            return !tasks.valid() && last_heard_.empty();
        });
        if (error_) {
            std::rethrow_exception(error_);
        }
    }

private:
    template <typename Step>
    void attempt(Step step) {
        try {
            step();
        } catch (const std::exception&) {
            error_ = error_ ? error_ : std::current_exception();
            runner_.abandon();
        }
    }

    void read_letters() {
        while (const std::optional<Mailbox::Letter> letter = link_.mailbox().receive(0ms)) {
            last_heard_[letter->peer] = Clock::now();
            if (letter->subject == work) {
                attempt([&] {
                    runner_.receive(static_cast<std::size_t>(letter->peer), letter->content->bytes());
                });
            } else if (letter->subject != heartbeat) {
                last_heard_.erase(letter->peer);
            }
            if (letter->subject == failed) {
                runner_.abandon();
            }
        }
    }

    void watch_peers() {
        const auto now = Clock::now();
        const bool was_paused = now - std::exchange(last_turn_, now) > deadline_ / 2;
        for (auto& [peer, heard] : last_heard_) {
            heard = was_paused ? now : heard;
            if (now - heard > deadline_) {
                link_.give_up(std::format("rank {} has been silent for {:g} s", peer, deadline_.count()));
            }
        }
    }

    void tell_all(Subject subject) {
        next_beat_ = Clock::now() + 250ms;
        for (int peer = 0; peer < link_.ranks(); ++peer) {
            if (peer != link_.rank()) {
                link_.mailbox().send({peer, subject, std::make_shared<Buffer>()});
            }
        }
    }

    Link& link_;
    GraphRunner& runner_;
    std::chrono::duration<double> deadline_;
    /// Of the ranks that are still at work.
    std::map<int, Clock::time_point> last_heard_;
    Clock::time_point last_turn_ = Clock::now();
    Clock::time_point next_beat_ = Clock::now() + 250ms;
    std::exception_ptr error_;
};

}  // namespace

void MPIFCCD::run(const TaskGraph& graph, const GraphJob& job) {
    together([&] {
        Mailbox& mail = mailbox();
        GraphRunner runner{graph,
                           static_cast<std::size_t>(rank()),
                           {static_cast<std::size_t>(ranks()), static_cast<std::size_t>(sink_rank())},
                           [&mail](std::size_t peer, std::shared_ptr<const Buffer> letter) {
                               mail.send({static_cast<int>(peer), work, std::move(letter)});
                           }};
        const auto run_tasks = [&] { runner.run(runs_sink() ? job.progress : nullptr, job.stop); };
        if (ranks() == 1) {
            run_tasks();
            return;
        }
        std::future<void> tasks = std::async(std::launch::async, run_tasks);
        try {
            Courier{*link_, runner, job.deadline}.carry(tasks);
        } catch (...) {
            runner.abandon();
            throw;
        }
    });
}

}  // namespace fccd
