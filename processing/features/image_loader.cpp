#include "processing/features/image_loader.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "processing/core/text.h"
#include "processing/fastccd/run_reader.h"
#include "processing/io/hdf5.h"
#include "processing/io/tiff_reader.h"

namespace fccd::features {
namespace {

std::string ending_of(std::string_view name) {
    return lower_case(name.substr(std::min(name.rfind('.'), name.size())));
}

void read_only_page(const std::string& path, Raster& raster) {
    TiffReader reader{path};
    // An ImageJ stack may have one header for all its planes.
    if ((!reader.ends_here() ||
         reader.text_tag(/*ImageDescription*/ 270).value_or("").starts_with("ImageJ=")) &&
        reader.pages() > 1) {
        throw InputError{"it is a stack of {} pages. Name it on the command line to take each of them",
                         reader.pages()};
    }
    read_page(reader, raster);
}

}  // namespace

bool has_tiff_name(std::string_view name) {
    return std::ranges::contains(std::array{".tif", ".tiff"}, ending_of(name));
}

bool has_image_name(std::string_view name) {
    return std::ranges::contains(std::array{".tif", ".tiff", ".png", ".jpg", ".jpeg"}, ending_of(name));
}

void fill_raster(std::span<const float> values, std::size_t columns, Raster& raster) {
    raster.reshape(columns, values.size() / columns, 1, SampleType::f32);
    std::ranges::copy(std::as_bytes(values), raster.samples.bytes().begin());
}

ImageLoader::ImageLoader() = default;

ImageLoader::~ImageLoader() {
    if (memory_file_ >= 0) {
        ::close(memory_file_);
    }
}

void ImageLoader::load(const Entry& entry, Raster& raster) {
    switch (entry.form) {
        case Entry::Form::file:
            has_tiff_name(entry.name) ? read_only_page(entry.name, raster)
                                      : decode(read_file(entry.name, most_file_bytes), raster);
            break;
        case Entry::Form::member:
            decode(entry.text, raster);
            break;
        case Entry::Form::page:
            load_page(entry, raster);
            break;
        case Entry::Form::frame:
            load_frame(entry, raster);
            break;
        case Entry::Form::unreadable:
            throw InputError{"{}", entry.text};
    }
}

void ImageLoader::decode(const std::string& contents, Raster& raster) {
    const auto bytes = std::as_bytes(std::span{contents});
    if (contents.starts_with("\x89PNG")) {
        decode_png(bytes, raster);
    } else if (contents.starts_with("\xFF\xD8")) {
        decode_jpeg(bytes, raster);
    } else if (TiffReader::recognises(contents)) {
        if (memory_file_ < 0) {
            memory_file_ = ::memfd_create("tiff", MFD_CLOEXEC);
        }
        if (::pwrite(memory_file_, contents.data(), contents.size(), 0) != std::ssize(contents) ||
            ::ftruncate(memory_file_, std::ssize(contents)) != 0) {
            throw Error{"cannot keep a TIFF file in memory: {}", errno_text()};
        }
        const std::string path = std::format("/proc/self/fd/{}", memory_file_);
        try {
            read_only_page(path, raster);
        } catch (const InputError& error) {
            const std::string_view cause = error.what();
            throw InputError{
                "{}", cause.starts_with(path) ? std::format("it{}", cause.substr(path.size())) : cause};
        }
    } else {
        throw InputError{"it is {}", contents.empty() ? "empty" : "not a TIFF, PNG or JPEG file"};
    }
}

void ImageLoader::load_page(const Entry& entry, Raster& raster) {
    if (stack_name_ != entry.name) {
        stack_ = std::make_unique<TiffReader>(entry.name);
        stack_name_ = entry.name;
    }
    stack_->go_to(entry.frame);
    read_page(*stack_, raster);
}

void ImageLoader::load_frame(const Entry& entry, Raster& raster) {
    h5::prepare_thread();
    // A run that is being written may have grown since this rank opened it.
    if (run_name_ != entry.name || entry.frame >= run_->frames()) {
        run_ = std::make_unique<RunReader>(entry.name);
        run_name_ = entry.name;
    }
    if (entry.frame >= run_->frames()) {
        throw InputError{"the run has only {} frames", run_->frames()};
    }
    const ReducedFrame frame = run_->read(entry.frame);
    if (frame.status == FrameStatus::missing) {
        throw InputError{"the frame never arrived"};
    }
    fill_raster(run_->values_of(frame, scratch_), run_->geometry().columns(), raster);
}

}  // namespace fccd::features
