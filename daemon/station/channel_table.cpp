#include "daemon/station/channel_table.h"

#include <algorithm>
#include <format>

#include "daemon/control/camera_file.h"
#include "daemon/control/camera_status.h"
#include "daemon/plugins/channels.h"
#include "daemon/station/view_channels.h"
#include "daemon/xpcs/channels.h"

namespace fccd {
namespace {

constexpr std::string_view off_on = "OFF|ON";

class Table : public ChannelList {
public:
    Table() {
        for (const Parameter& row : parameter_table()) {
            if (!row.pv.empty()) {
                add_parameter(row);
            }
        }
        add_acquisition();
        add_hardware();
        add_monitors();
        add_file_writer("HDF1:", "NDFileHDF5");
        setting("Storage", Type::choice, "Raw", "Raw|Dense",
                "The camera's words, or dark-subtracted images.");
        add_file_writer("Sparse1:", "NDFileHDF5 sparse");
        status("Occupancy_RBV", Type::real, "Share of the pixels that were kept in the latest frames.");
        status("Total_RBV", Type::real, "Sum of the kept pixels over this acquisition.");
        add_displays();
        add_darks_and_health();
        add_xpcs_channels(*this);
        block = "";
        status(plugin_description_channel, Type::path, "The PVs of the plug-ins, as JSON, for a viewer.");
    }

private:
    // clang-format off
    void add_acquisition() {
        block = "cam1:";
        command(Role::action, "Acquire", "Done|Acquire", "Starts or stops. Done once every frame is with the writers.", "Done|Acquiring");
        command(Role::action, "Preview", "Done|Preview", "Acquires until stopped, and stores nothing, not even in a file that is capturing.", "Done|Previewing");
        state("AcquireBusy", "Done|Acquiring", "The same as Acquire_RBV.");
        setting("ImageMode", Type::choice, "Single", "Single|Multiple|Continuous", "One frame, NumImages frames, or until stopped.");
        setting("NumImages", Type::integer, "1", "1..1000000000", "Frame numbers in each acquisition, arrived or not.");
        setting("NumExposures", Type::integer, "1", "1..1", "Always 1.");
        setting("TriggerMode", Type::choice, "Internal", "Internal|External 1|External 2|External 1+2", "With an external trigger, silence never ends a run.");
        setting("SizeY", Type::integer, "960", "2..2050", "Rows, as the timing file reads them out.");
        setting("OverscanCols", Type::integer, "0", "0..6", "Overscan columns of each channel.");
        setting("OverscanRows", Type::integer, "0", "0..2050", "Recorded only.");
        setting("SizeX", Type::integer, "960", any_count, "Follows OverscanCols; writes are ignored.").saved = false;
        setting("ArrayCounter", Type::integer, "0", any_count, "Goes up by one for each frame.").saved = false;
        setting("ArrayCallbacks", Type::choice, "Enable", enable, "Whether images and statistics are updated. Files are written regardless.");
        setting("WaitForPlugins", Type::choice, "Yes", no_yes, "Accepted; fccd always waits.");
        for (const char* name : {"ArraySizeX_RBV", "ArraySizeY_RBV", "MaxSizeX_RBV", "MaxSizeY_RBV"}) {
            status(name, Type::integer, "");
        }
        status("NumImagesCounter_RBV", Type::integer, "Frames of this acquisition so far.");
        status("ArrayRate_RBV", Type::real, "Frame rate.", "Hz");
        status("AcquireTimeActual_RBV", Type::real, "The last run's exposure, as the camera's register held it.", "s");
        status("AcquirePeriodActual_RBV", Type::real, "The same for the period.", "s");
        status("StatusMessage_RBV", Type::path, "What happened last, and why a value was refused.");
        state("DetectorState_RBV", "Idle|Acquire|Readout|Correct|Saving|Aborting|Error|Waiting|Initializing|Disconnected|Aborted", "areaDetector's view of Status1:State_RBV.");
        add_data_type();
        constant("PortName_RBV", camera_port);
        constant("Manufacturer_RBV", "Berkeley Lab");
        constant("Model_RBV", "FastCCD");
    }

    void add_data_type() {
        state("DataType_RBV", "Int8|UInt8|Int16|UInt16|Int32|UInt32|Int64|UInt64|Float32|Float64", "", 3);
        state("ColorMode_RBV", "Mono|Bayer|RGB1|RGB2|RGB3|YUV444|YUV422|YUV421", "");
    }

    void add_hardware() {
        hardware = true;
        command(Role::action, "Boot", "Idle|Uploading", "The whole power-up, with the four files.");
        command(Role::toggle, "Power", off_on, "ON is the main rails. OFF is the whole power-down.");
        command(Role::toggle, "FPPower", off_on, "The front panel and the head's supplies.");
        command(Role::toggle, "CameraPwr", off_on, "Bias and clocks.");
        setting("CameraPwrMode", Type::choice, "BIAS AND CLOCKS", "NONE|CLOCKS|BIAS|BIAS AND CLOCKS", "What CameraPwr switches on.");
        for (const char* name : {"FwUpload", "ClockUpload", "BiasUpload", "FCRICUpload"}) {
            command(Role::action, name, "Done|Uploading", "Sends the file that its path PV names.");
        }
        for (const char* name : {"SendTiming", "SendBias", "SendFCRIC"}) {
            command(Role::action, name, "Idle|Uploading", "The same as the upload; fccd has no built-in files.");
        }
        setting("TimingMode", Type::choice, "Files", "Files", "There are no built-in sets.");
        setting("FCRICGain", Type::choice, "Auto", "Auto|x2|x1", "x2 forces the x4 range, and x1 the x8 range.");
        setting("FCRICClamp", Type::choice, "CLAMP OFF", "CLAMP OFF|CLAMP ON", "The converters' clamp.");
        setting("FOTest", Type::choice, "Off", "Off|On", "The fibre's test pattern. Upload the fCRIC file again afterwards.");
        setting("Mux1", Type::choice, "EXPOSE", "EXPOSE|VCLK1|VCLK2|VCLK3|ATG|VFSCLK1|VFSCLK2|VFSCLK3|HCLK1|HCLK2|OSW|RST|CONVERT|SHUTTER|SWTRIGGER|TRIGMON", "The signal on monitor output 1.");
        setting("Mux2", Type::choice, "EXPOSE", "EXPOSE|VCLK1|VCLK2|VCLK3|ATG|VFSCLK1|VFSCLK2|VFSCLK3|HCLK1|HCLK2|HCLK3|OSW|RST|CONVERT|SAVE|HWTRIG", "The signal on monitor output 2.");
        for (const BiasLine& line : bias_lines) {
            const std::string_view range = keep(std::format("{}..{}", std::min(line.span_volts, 0.0), std::max(line.span_volts, 0.0)));
            add(Role::setting, std::format("E:Bias{}-SP", line.name), Type::real, "0", range, "", "V").read_back = keep(std::format("cam1:E:Bias{}-RB", line.name));
            status(std::format("E:Bias{}-I", line.name), Type::real, "", "V");
        }
        command(Role::action, "Cmd:WBias-Cmd", "IDLE|WRITE", "Sends the 20 E:Bias<line>-SP values. E:Bias<line>-I is what was read back.");
        hardware = false;
    }

    void add_monitors() {
        state("Bias_RBV", off_on, "Whether the sensor has bias.");
        state("Clocks_RBV", off_on, "Whether its clocks run.");
        state("FPGACfg_RBV", "Not Configured|Configured", "Whether firmware is loaded.");
        state("Connected_RBV", no_yes, "Whether the camera answers on its control address.");
        status("Interlock_RBV", Type::path, "Why the sensor may not have bias now. Empty if it may.");
        status("FPGAStatus_RBV", Type::integer, "The FPGA's status word.");
        status("DCMStatus_RBV", Type::integer, "The clock's status word.");
        for (const std::string_view name : identity_names) {
            status(std::format("B{}_RBV", name), Type::real, "Of the base board.");
            status(std::format("F{}_RBV", name), Type::real, "Of the frame FPGA.");
        }
        for (const Rail& rail : rails) {
            status(std::format("E:{}-I", rail.name), Type::real, "", "V");
            status(std::format("I:{}-I", rail.name), Type::real, "", "A");
        }
        status("DroppedPck_RBV", Type::real, "Packets lost since ResetStats.");
        status("BadPck_RBV", Type::real, "Malformed, oversized and stray packets since ResetStats.");
        status("LastFrame_RBV", Type::real, "The camera's latest frame number, unwrapped.");
        status("PacketBuffer_RBV", Type::real, "How full the frame ring is; fccd has no packet queue.", "%");
        status("FrameBuffer_RBV", Type::real, "How full the frame ring is.", "%");
        command(Role::action, "ResetStats", "Done|Reset", "Sets DroppedPck_RBV and BadPck_RBV to 0.");
    }

    void add_plugin(std::string_view plugin, std::string_view type) {
        block = plugin;
        constant("PluginType_RBV", type);
        constant("PortName_RBV", block.substr(0, block.size() - 1));
        setting("NDArrayPort", Type::text, camera_port, "", "FCCD, or for image1, Pva1 and Stats1 also ROI1.");
        setting("EnableCallbacks", Type::choice, "Enable", enable, "Whether it is updated. A file that is capturing is written regardless.");
        setting("BlockingCallbacks", Type::choice, "No", no_yes, "Accepted; the work is always done before Acquire_RBV falls.");
        setting("ArrayCounter", Type::integer, "0", any_count, "").saved = false;
        setting("DroppedArrays", Type::integer, "0", any_count, "").saved = false;
        for (const char* name : {"ArraySize0_RBV", "ArraySize1_RBV", "ArraySize2_RBV", "NDimensions_RBV", "UniqueId_RBV"}) {
            status(name, Type::integer, "");
        }
        add_data_type();
    }

    void add_file_writer(std::string_view plugin, std::string_view type) {
        add_plugin(plugin, type);
        command(Role::action, "Capture", "Done|Capture", "Opens or closes the file. Done once it is closed and on the disk.", "Done|Capturing");
        setting("FilePath", Type::path, "", "", "A folder under the data root. It is made, if need be, when the file is opened.");
        setting("FileName", Type::path, block == "HDF1:" ? "image" : "sparse", "", "The start of each file's name. The number follows it.");
        setting("FileTemplate", Type::path, "%s%s_%6.6d.h5", "", "Two %s for the path and the name, then at most one %d for the number.");
        setting("FileNumber", Type::integer, "1", "0..1000000000", "The number of the next file.");
        setting("AutoIncrement", Type::choice, "Yes", no_yes, "Adds 1 to FileNumber as each file is opened.");
        setting("AutoSave", Type::choice, "No", no_yes, "With the mode Single, gives each acquisition a file without Capture.");
        setting("FileWriteMode", Type::choice, "Stream", "Single|Capture|Stream", "Capture and Stream are the same.");
        setting("NumCapture", Type::integer, "0", any_count, "Closes the file after this many frames. 0 means no limit.");
        setting("CreateDirectory", Type::integer, "0", "-100..100", "If not 0, the folder is made as soon as FilePath is written.");
        state("FilePathExists_RBV", no_yes, "");
        status("FullFileName_RBV", Type::path, "");
        status("NumCaptured_RBV", Type::integer, "Frames that the writer has.");
        status("NumFlushed_RBV", Type::integer, "Frames that would survive a kill.");
        status("QueueUse_RBV", Type::real, "How full the queue for the disk is. Major alarm if the disk hangs.", "%");
        state("WriteStatus", "Write OK|Write error", "Major alarm if the file could not be opened or written.");
        status("WriteMessage", Type::path, "Why.");
    }

    void add_displays() {
        add_plugin("image1:", "NDPluginStdArrays");
        add_plugin("Pva1:", "NDPluginPva");
        add_plugin("Stats1:", "NDPluginStats");
        setting("ComputeStatistics", Type::choice, "Yes", no_yes, "Accepted; they always are.");
        setting("ComputeCentroid", Type::choice, "Yes", no_yes, "Accepted; it always is.");
        setting("BgdWidth", Type::integer, "0", "0..2050", "The border whose mean Net_RBV takes for the background.");
        for (const StatisticChannel& statistic : statistic_channels) {
            status(statistic.name.substr(block.size()), Type::real, "");
        }
        add_plugin("ROI1:", "NDPluginROI");
        setting("Name", Type::text, "", "", "");
        for (const char axis : {'X', 'Y', 'Z'}) {
            setting(std::format("Min{}", axis), Type::integer, "0", any_count, "");
            setting(std::format("Size{}", axis), Type::integer, "2050", any_count, "");
            setting(std::format("Bin{}", axis), Type::integer, "1", "1..2050", "");
            setting(std::format("Enable{}", axis), Type::choice, "Enable", enable, "");
            status(std::format("ArraySize{}_RBV", axis), Type::integer, "");
            status(std::format("MaxSize{}_RBV", axis), Type::integer, "");
        }
    }

    void add_darks_and_health() {
        block = "Dark1:";
        command(Role::action, "Take", "Done|Take", "Takes darks in the three gain ranges, saves them under darks/, and uses them.", "Done|Taking");
        state("Valid_RBV", no_yes, "Whether there is a dark of the present geometry.");
        status("Age_RBV", Type::real, "Minor alarm past MaxAge.", "h");
        block = "Status1:";
        state("State_RBV", "Idle|Darks|Acquiring|Draining|Error", "Major alarm on Error, until the next acquisition.");
        status("Geometry_RBV", Type::text, "That of the present or the last run.");
        status("DiskFree_RBV", Type::real, "Under the data root. Minor alarm under 10, major under 1.", "GB");
        status("FramesPlanned_RBV", Type::integer, "Frames that the present or the last run was to have. 0 means until stopped.");
        add_view_channels(*this);
        command(Role::action, "SumReset", "Done|Reset", "Starts the sum afresh.");
    }
    // clang-format on
};

}  // namespace

std::span<const Channel> channel_table() {
    static const Table table;
    return table.channels;
}

}  // namespace fccd
