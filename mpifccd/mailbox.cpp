#include "mpifccd/mailbox.h"

#include <utility>

#include "processing/core/error.h"

namespace fccd {

void Mailbox::send(Letter letter) {
    const std::scoped_lock lock{mutex_};
    outgoing_.push_back(std::move(letter));
}

std::optional<Mailbox::Letter> Mailbox::receive(std::chrono::milliseconds patience) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, patience, [this] { return broken_ || !incoming_.empty(); });
    if (broken_) {
        throw Error{"a rank was lost"};
    }
    if (incoming_.empty()) {
        return std::nullopt;
    }
    Letter letter = std::move(incoming_.front());
    incoming_.pop_front();
    return letter;
}

std::deque<Mailbox::Letter> Mailbox::take_outgoing() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(outgoing_, {});
}

void Mailbox::deliver(Letter letter) {
    const std::scoped_lock lock{mutex_};
    incoming_.push_back(std::move(letter));
    changed_.notify_one();
}

void Mailbox::break_off() {
    const std::scoped_lock lock{mutex_};
    broken_ = true;
    changed_.notify_all();
}

}  // namespace fccd
