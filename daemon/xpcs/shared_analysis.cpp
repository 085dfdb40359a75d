#include "daemon/xpcs/shared_analysis.h"

#include "mpifccd/mpifccd.h"
#include "processing/core/parallel.h"
#include "processing/xpcs/packed_frame.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

constexpr int first_other_rank = 2;
constexpr std::size_t block_bytes = 128 * mebibyte;
constexpr int most_frames_unanswered = 32;
constexpr auto patience = 60s;

// The subjects of letters. An answer starts with the serial number of its analysis.
constexpr int begin_subject = 0;
constexpr int start_subject = 1;
constexpr int frame_subject = 2;
constexpr int advance_subject = 3;
constexpr int result_subject = 4;
constexpr int end_subject = 5;
constexpr int failure_subject = 6;

template <typename T>
void put_list(Buffer& buffer, std::span<const T> values) {
    buffer.append(bytes_of(values.size_bytes()));
    buffer.append(std::as_bytes(values));
}

template <typename T>
T take(std::span<const std::byte>& bytes) {
    return from_bytes<T>(std::exchange(bytes, bytes.subspan(sizeof(T))));
}

template <typename List>
List take_list(std::span<const std::byte>& bytes) {
    const auto size = take<std::size_t>(bytes);
    List values(size / sizeof(typename List::value_type), {});
    std::ranges::copy(std::exchange(bytes, bytes.subspan(size)).first(size),
                      std::as_writable_bytes(std::span{values}).begin());
    return values;
}

std::shared_ptr<Buffer> letter_with(const auto&... values) {
    auto buffer = std::make_shared<Buffer>();
    (buffer->append(bytes_of(values)), ...);
    return buffer;
}

xpcs::Options options_for(const Settings& settings, xpcs::Shape shape,
                          std::span<const std::uint32_t> bad_pixels, xpcs::Share share) {
    auto options = xpcs::Options::from(settings, shape, bad_pixels, share);
    options.multi_tau.block_bytes = block_bytes;
    options.exposure_s = settings.real("exposure");
    std::erase_if(options.parameters, [&](const auto& entry) { return !settings.given(entry.first); });
    return options;
}

class Sharer {
public:
    Sharer(Mailbox& mailbox, xpcs::Share share) : mailbox_{mailbox}, share_{share} {}

    void obey(const Mailbox::Letter& letter) {
        try {
            if (letter.subject == begin_subject) {
                begin(letter.content->bytes());
            } else if (analysis_) {
                carry_out(letter);
            }
        } catch (const std::exception& error) {
            analysis_.reset();
            const auto answer = letter_with(serial_);
            put_list(*answer, std::span<const char>{std::string_view{error.what()}});
            mailbox_.send({letter.peer, failure_subject, answer});
        }
    }

private:
    void begin(std::span<const std::byte> bytes) {
        analysis_.reset();
        serial_ = take<std::uint64_t>(bytes);
        const auto shape = take<xpcs::Shape>(bytes);
        const auto bad_pixels = take_list<std::vector<std::uint32_t>>(bytes);
        Settings settings{"serve"};
        while (!bytes.empty()) {
            const auto name = take_list<std::string>(bytes);
            settings.set(name, take_list<std::string>(bytes));
        }
        analysis_ = std::make_unique<xpcs::Analysis>(options_for(settings, shape, bad_pixels, share_));
    }

    void carry_out(const Mailbox::Letter& letter) {
        const std::span<const std::byte> bytes = letter.content->bytes();
        if (letter.subject == start_subject) {
            analysis_->start_at(from_bytes<std::uint64_t>(bytes));
        } else if (letter.subject == advance_subject) {
            analysis_->advance_to(from_bytes<std::uint64_t>(bytes));
        } else if (letter.subject == frame_subject) {
            analysis_->add(xpcs::unpack_frame(bytes));
            mailbox_.send({letter.peer, frame_subject, letter_with(serial_)});
        } else if (letter.subject == result_subject) {
            xpcs::Analysis::Partial partial = analysis_->partial(from_bytes<bool>(bytes));
            const auto answer = letter_with(serial_);
            partial.for_each_array([&](const auto& values) { put_list(*answer, std::span{values}); });
            mailbox_.send({letter.peer, result_subject, answer});
        } else {
            analysis_.reset();
        }
    }

    Mailbox& mailbox_;
    xpcs::Share share_;
    std::uint64_t serial_ = 0;
    std::unique_ptr<xpcs::Analysis> analysis_;
};

}  // namespace

SharedAnalysis::SharedAnalysis(MPIFCCD* engine, const Settings& settings, xpcs::Shape shape,
                               std::span<const std::uint32_t> bad_pixels)
    : other_shares_{engine != nullptr ? std::max(engine->ranks() - first_other_rank, 0) : 0},
      serial_{static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count())} {
    xpcs::Options options =
        options_for(settings, shape, bad_pixels, {0, 1 + static_cast<std::size_t>(other_shares_)});
    qmap_ = options.qmap;
    own_ = std::make_unique<xpcs::Analysis>(std::move(options));
    if (engine == nullptr || other_shares_ == 0) {
        return;
    }
    mailbox_ = &engine->mailbox();
    const auto letter = letter_with(serial_, shape);
    put_list(*letter, bad_pixels);
    for (const auto& [name, value] : settings.values()) {
        if (settings.given(name)) {
            put_list(*letter, std::span<const char>{name});
            put_list(*letter, std::span<const char>{to_text(value)});
        }
    }
    tell_all(begin_subject, letter);
}

SharedAnalysis::~SharedAnalysis() {
    tell_all(end_subject, letter_with(serial_));
}

void SharedAnalysis::tell_all(int subject, const std::shared_ptr<const Buffer>& content) {
    for (int other = 0; other < other_shares_; ++other) {
        mailbox_->send({first_other_rank + other, subject, content});
    }
}

std::shared_ptr<const Buffer> SharedAnalysis::next_answer() {
    const std::optional<Mailbox::Letter> letter = mailbox_->receive(patience);
    if (!letter) {
        throw Error{"another rank has not answered for {}", patience};
    }
    std::span<const std::byte> bytes = letter->content->bytes();
    if (take<std::uint64_t>(bytes) != serial_) {
        return nullptr;
    }
    if (letter->subject == failure_subject) {
        throw Error{"rank {}: {}", letter->peer, take_list<std::string>(bytes)};
    }
    frames_unanswered_ -= letter->subject == frame_subject ? 1 : 0;
    return letter->subject == result_subject ? letter->content : nullptr;
}

void SharedAnalysis::start_at(std::uint64_t number) {
    tell_all(start_subject, letter_with(number));
    own_->start_at(number);
}

void SharedAnalysis::add(const std::shared_ptr<const Buffer>& frame) {
    while (frames_unanswered_ > most_frames_unanswered * other_shares_) {
        std::ignore = next_answer();
    }
    tell_all(frame_subject, frame);
    frames_unanswered_ += other_shares_;
    own_->add(xpcs::unpack_frame(frame->bytes()));
}

void SharedAnalysis::advance_to(std::uint64_t number) {
    tell_all(advance_subject, letter_with(number));
    own_->advance_to(number);
}

xpcs::Result SharedAnalysis::result(bool last) {
    tell_all(result_subject, letter_with(last));
    xpcs::Analysis::Partial whole = own_->partial(last);
    for (int waiting = other_shares_; waiting > 0;) {
        if (const auto answer = next_answer()) {
            std::span<const std::byte> bytes = answer->bytes().subspan(sizeof serial_);
            // Each value is zero in all shares but one, so the sum is exact.
            whole.for_each_array([&]<typename List>(List& values) {
                const auto share = take_list<List>(bytes);
                if (share.size() != values.size()) {
                    throw Error{"the ranks have read different qmaps. Put the file where every host sees it"};
                }
                std::ranges::transform(values, share, values.begin(), std::plus{});
            });
            --waiting;
        }
    }
    return own_->finish(std::move(whole));
}

std::jthread take_xpcs_share(MPIFCCD& engine) {
    if (engine.rank() < first_other_rank) {
        return {};
    }
    const xpcs::Share share{static_cast<std::size_t>(engine.rank() - 1),
                            static_cast<std::size_t>(engine.ranks() - 1)};
    return std::jthread{[&mailbox = engine.mailbox(), share](const std::stop_token& stop) {
        give_way_to_storage();
        Sharer sharer{mailbox, share};
        try {
            while (!stop.stop_requested()) {
                if (const auto letter = mailbox.receive(200ms)) {
                    sharer.obey(*letter);
                }
            }
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the engine reports a lost rank
        }
    }};
}

}  // namespace fccd
