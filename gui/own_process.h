#pragma once

#include <QCoreApplication>
#include <QProcess>

namespace fccd::gui {

/// Sets `process` to run fccd with `arguments`, apart from any MPI job, socket or file of this process.
inline void prepare_own_process(QProcess& process, const QStringList& arguments) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const QString& name : environment.keys()) {
        if (name.startsWith("PMI") || name == "FCCD_SUPERVISED") {
            environment.remove(name);
        }
    }
    process.setProcessEnvironment(environment);
    process.setUnixProcessParameters(QProcess::UnixProcessFlag::CloseFileDescriptors);
    process.setProgram(QCoreApplication::applicationDirPath() + "/fccd");
    process.setArguments(arguments);
}

}  // namespace fccd::gui
