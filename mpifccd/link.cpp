#include "mpifccd/link.h"

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

namespace fccd {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> peer_died{false};

extern "C" void note_dead_peer(int /*signal*/) {
    peer_died = true;
}

}  // namespace

struct Link::Transfer {
    MPI_Request request = MPI_REQUEST_NULL;
    Message message{};
};

std::chrono::nanoseconds poll_interval(std::chrono::nanoseconds quiet_for) {
    return std::clamp<std::chrono::nanoseconds>(quiet_for / 4, 100us, 2ms);
}

Link::Link(bool use_mpi) : use_mpi_{use_mpi} {
    if (!use_mpi_) {
        return;
    }
    const auto hang_up_handler = std::signal(SIGHUP, SIG_IGN);  // UCX would take this signal for debugging
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    // How launchers announce a dead rank: Hydra with -disable-auto-cleanup, and gforker.
    std::signal(SIGUSR1, note_dead_peer);
    std::signal(SIGQUIT, note_dead_peer);
    std::signal(SIGHUP, hang_up_handler);
}

Link::~Link() {
    if (use_mpi_) {
        MPI_Finalize();
    }
}

void Link::send(Message message) {
    check_peers();
    const auto bytes = message.payload->bytes();
    const auto tag =
        static_cast<int>(static_cast<std::size_t>(message.kind) * Message::tickets + message.ticket);
    Transfer& transfer = sends_.emplace_back(MPI_REQUEST_NULL, std::move(message));
    check(MPI_Isend_c(bytes.data(), std::ssize(bytes), MPI_BYTE, transfer.message.peer, tag, MPI_COMM_WORLD,
                      &transfer.request));
}

bool Link::poll(std::vector<Message>& arrived) {
    if (ranks_ == 1) {
        return false;
    }
    check_peers();
    bool moved = false;
    while (start_receive()) {
        moved = true;
    }
    for (auto transfer = receives_.begin(); transfer != receives_.end();) {
        const bool next_from_peer = std::none_of(receives_.begin(), transfer, [&](const Transfer& earlier) {
            return earlier.message.peer == transfer->message.peer;
        });
        if (next_from_peer && finished(*transfer)) {
            arrived.push_back(std::move(transfer->message));
            transfer = receives_.erase(transfer);
            moved = true;
        } else {
            ++transfer;
        }
    }
    return std::erase_if(sends_, [this](Transfer& transfer) { return finished(transfer); }) > 0 || moved;
}

bool Link::sending() const {
    return !sends_.empty();
}

bool Link::start_receive() {
    int found = 0;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Status status;
    // The first probe may do no more than move a message from the transport to where the second finds it.
    for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
        check(MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &handle, &status));
    }
    if (found == 0) {
        return false;
    }
    MPI_Count size = 0;
    check(MPI_Get_count_c(&status, MPI_BYTE, &size));
    const auto tag = static_cast<std::size_t>(status.MPI_TAG);
    const auto kind = static_cast<Message::Kind>(tag / Message::tickets);
    Transfer& transfer = receives_.emplace_back(
        MPI_REQUEST_NULL, Message{status.MPI_SOURCE, kind, tag % Message::tickets, buffer(kind)});
    transfer.message.payload->resize(static_cast<std::size_t>(size));
    check(MPI_Imrecv_c(transfer.message.payload->bytes().data(), size, MPI_BYTE, &handle, &transfer.request));
    return true;
}

void Link::reduce(std::span<std::uint64_t> values, Reduction reduction) {
    if (ranks_ == 1) {
        return;
    }
    check_peers();
    const bool root = rank_ == sink_rank();
    Transfer transfer;
    check(MPI_Ireduce_c(root ? MPI_IN_PLACE : values.data(), root ? values.data() : nullptr,
                        std::ssize(values), MPI_UINT64_T, reduction == Reduction::sum ? MPI_SUM : MPI_MAX,
                        sink_rank(), MPI_COMM_WORLD, &transfer.request));
    await(transfer);
}

void Link::broadcast(int root, std::span<std::byte> bytes) {
    if (ranks_ == 1) {
        return;
    }
    check_peers();
    Transfer transfer;
    check(MPI_Ibcast_c(bytes.data(), std::ssize(bytes), MPI_BYTE, root, MPI_COMM_WORLD, &transfer.request));
    await(transfer);
}

bool Link::finished(Transfer& transfer) {
    int done = 0;
    check(MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE));
    return done != 0;
}

void Link::await(Transfer& transfer) {
    const auto start = std::chrono::steady_clock::now();
    while (!finished(transfer)) {
        std::this_thread::sleep_for(poll_interval(std::chrono::steady_clock::now() - start));
        check_peers();
    }
}

void Link::check(int mpi_status) {
    if (mpi_status != MPI_SUCCESS) {
        int error_class = 0;
        MPI_Error_class(mpi_status, &error_class);
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_string(error_class, text.data(), &length);
        give_up(std::format("another rank died or is out of reach (MPI: {})", text.data()));
    }
}

void Link::check_peers() {
    if (peer_died || broken_) {
        give_up("another rank died");
    }
}

void Link::give_up(std::string_view reason) {
    broken_ = true;
    throw RankLost{"{}", reason};
}

void Link::abort(int exit_status) const {
    if (use_mpi_) {
        MPI_Abort(MPI_COMM_WORLD, exit_status);
    }
    std::_Exit(exit_status);
}

}  // namespace fccd
