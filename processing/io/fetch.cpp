#include "processing/io/fetch.h"

#include <curl/curl.h>

#include <mutex>
#include <vector>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

constexpr long patience_s = 20;

/// A handle keeps its connection open, so one that is free is used again, by any thread.
class Session {
public:
    Session() {
        static const CURLcode started = ::curl_global_init(CURL_GLOBAL_DEFAULT);
        const std::scoped_lock lock{idle().mutex};
        if (!idle().handles.empty()) {
            handle_ = idle().handles.back();
            idle().handles.pop_back();
        } else if (started == CURLE_OK) {
            handle_ = ::curl_easy_init();
        }
        if (handle_ == nullptr) {
            throw Error{"libcurl cannot be started"};
        }
    }
    ~Session() {
        const std::scoped_lock lock{idle().mutex};
        idle().handles.push_back(handle_);
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    [[nodiscard]] CURL* handle() const { return handle_; }

private:
    struct Idle {
        std::mutex mutex;
        std::vector<CURL*> handles;
    };

    static Idle& idle() {
        static auto* const idle = new Idle;  // never destroyed, as a thread may be fetching at the exit
        return *idle;
    }

    CURL* handle_ = nullptr;
};

std::size_t keep(const char* bytes, std::size_t /*one*/, std::size_t count, std::string* body) {
    body->append(bytes, count);
    return count;
}

std::optional<std::string> download(const std::string& url, std::size_t most_bytes) {
    const Session session;
    CURL* const curl = session.handle();
    std::string body;
    ::curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    ::curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    ::curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    ::curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    ::curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience_s);
    ::curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    ::curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience_s);
    ::curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(most_bytes));
    ::curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep);
    ::curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    const CURLcode outcome = ::curl_easy_perform(curl);
    long status = 0;
    ::curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (outcome != CURLE_OK) {
        throw InputError{"{} cannot be fetched: {}. Check the address and the network", url,
                         ::curl_easy_strerror(outcome)};
    }
    if (status != 200 && status != 404) {
        throw InputError{"{} cannot be fetched: the server answered {}. Try again, or ask who runs it", url,
                         status};
    }
    return status == 200 ? std::optional{std::move(body)} : std::nullopt;
}

}  // namespace

bool is_url(const std::filesystem::path& path) {
    const std::string start = lower_case(path.native().substr(0, 8));
    return start.starts_with("http://") || start.starts_with("https://");
}

std::optional<std::string> fetch_file(const std::filesystem::path& path, std::size_t most_bytes) {
    if (is_url(path)) {
        return download(path.native(), most_bytes);
    }
    if (std::error_code error; !std::filesystem::exists(path, error) && !error) {
        return std::nullopt;
    }
    return read_file(path, most_bytes);
}

}  // namespace fccd
