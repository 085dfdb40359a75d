#include "epics/nt_image.h"

#include <pv/ntndarray.h>
#include <pv/pvAccess.h>
#include <pva/server.h>
#include <pva/sharedstate.h>

#include <cmath>

namespace fccd {
namespace {

namespace pvd = epics::pvData;

pvd::PVStructurePtr new_element(const pvd::PVStructureArray& array) {
    return pvd::getPVDataCreate()->createPVStructure(array.getStructureArray()->getStructure());
}

void set_dimensions(pvd::PVStructure& root, const WordImage& image) {
    const auto array = root.getSubFieldT<pvd::PVStructureArray>("dimension");
    pvd::PVStructureArray::svector dimensions;
    for (const std::size_t size : {image.columns, image.rows}) {
        const pvd::PVStructurePtr dimension = new_element(*array);
        dimension->getSubFieldT<pvd::PVInt>("size")->put(static_cast<pvd::int32>(size));
        dimension->getSubFieldT<pvd::PVInt>("fullSize")->put(static_cast<pvd::int32>(size));
        dimension->getSubFieldT<pvd::PVInt>("binning")->put(1);
        dimensions.push_back(dimension);
    }
    array->replace(pvd::freeze(dimensions));
}

/// ImageJ shows nothing without this attribute.
void set_mono(pvd::PVStructure& root) {
    const auto array = root.getSubFieldT<pvd::PVStructureArray>("attribute");
    pvd::PVStructureArray::svector attributes(1, new_element(*array));
    attributes[0]->getSubFieldT<pvd::PVString>("name")->put("ColorMode");
    attributes[0]->getSubFieldT<pvd::PVString>("descriptor")->put("Color mode");
    attributes[0]->getSubFieldT<pvd::PVUnion>("value")->set(
        pvd::getPVDataCreate()->createPVScalar<pvd::PVInt>());
    array->replace(pvd::freeze(attributes));
}

void set_time(pvd::PVStructure& stamp, double seconds) {
    const double whole = std::floor(seconds);
    stamp.getSubFieldT<pvd::PVLong>("secondsPastEpoch")->put(static_cast<pvd::int64>(whole));
    stamp.getSubFieldT<pvd::PVInt>("nanoseconds")->put(static_cast<pvd::int32>((seconds - whole) * 1e9));
}

}  // namespace

struct NtImage::Server {
    pvd::StructureConstPtr type = epics::nt::NTNDArray::createBuilder()
                                      ->addDescriptor()
                                      ->addAlarm()
                                      ->addTimeStamp()
                                      ->addDisplay()
                                      ->createStructure();
    pvas::StaticProvider provider{"fccd"};
    pvas::SharedPV::shared_pointer pv = pvas::SharedPV::buildReadOnly();
};

NtImage::NtImage(const std::string& name) : server_{std::make_unique<Server>()} {
    server_->pv->open(server_->type);
    post({});
    server_->provider.add(name, server_->pv);
    epics::pvAccess::ChannelProviderRegistry::servers()->addSingleton(server_->provider.provider());
}

NtImage::~NtImage() = default;

void NtImage::post(const Snapshot& snapshot) {
    // A new structure each time, since monitors that are queued still refer to the last one's parts.
    const pvd::PVStructurePtr root = pvd::getPVDataCreate()->createPVStructure(server_->type);
    pvd::shared_vector<pvd::uint16> words(snapshot.image.words.size());
    std::ranges::copy(snapshot.image.words, words.begin());
    for (const char* size : {"compressedSize", "uncompressedSize"}) {
        root->getSubFieldT<pvd::PVLong>(size)->put(
            static_cast<pvd::int64>(words.size() * sizeof(pvd::uint16)));
    }
    root->getSubFieldT<pvd::PVUnion>("value")
        ->select<pvd::PVUShortArray>("ushortValue")
        ->replace(pvd::freeze(words));
    root->getSubFieldT<pvd::PVInt>("uniqueId")->put(static_cast<pvd::int32>(snapshot.id & INT32_MAX));
    set_dimensions(*root, snapshot.image);
    set_mono(*root);
    for (const char* stamp : {"timeStamp", "dataTimeStamp"}) {
        set_time(*root->getSubFieldT<pvd::PVStructure>(stamp), snapshot.timestamp);
    }
    server_->pv->post(*root, pvd::BitSet{}.set(0));
}

}  // namespace fccd
