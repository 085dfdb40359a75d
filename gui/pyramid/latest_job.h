#pragma once

#include <QObject>
#include <memory>

#include "processing/core/stage.h"
#include "processing/core/task_thread.h"

namespace fccd::gui {

/// Work on a thread of its own, of which only the newest is wanted.
class LatestJob : public QObject {
public:
    /// Has a function run on the GUI thread, unless the job has been overtaken by then.
    using Show = std::function<void(std::function<void()>)>;
    /// `overtaken` is set when a newer one is started.
    using Work = std::function<void(const StopFlag& overtaken, const Show& show)>;

    LatestJob() = default;
    ~LatestJob() override { *overtaken_ = true; }
    LatestJob(const LatestJob&) = delete;
    LatestJob& operator=(const LatestJob&) = delete;

    void start(Work work) {
        *std::exchange(overtaken_, std::make_shared<StopFlag>(false)) = true;
        thread_.post([this, overtaken = overtaken_, work = std::move(work)] {
            const Show show = [this, overtaken](std::function<void()> step) {
                QMetaObject::invokeMethod(this, [overtaken, step = std::move(step)] {
                    if (!*overtaken) {
                        step();
                    }
                });
            };
            try {
                if (!*overtaken) {
                    work(*overtaken, show);
                }
            } catch (const std::exception& error) {
                show([this, text = QString{error.what()}] { on_error(text); });
            }
        });
    }

    std::function<void(const QString&)> on_error = [](const QString&) {};

private:
    std::shared_ptr<StopFlag> overtaken_ = std::make_shared<StopFlag>(false);
    TaskThread thread_;
};

}  // namespace fccd::gui
