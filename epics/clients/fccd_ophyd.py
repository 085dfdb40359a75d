"""An ophyd device for `fccd serve`, with the PVs that areaDetector's classes lack.

from fccd_ophyd import FastCCD

camera = FastCCD("FCCD:", name="fccd")
camera.hdf5.write_path_template = "/data/%Y/%m/%d/"
"""

from typing import Any

from ophyd import AreaDetector, Device, EpicsSignal, EpicsSignalRO, EpicsSignalWithRBV, SingleTrigger
from ophyd import Component as Cpt
from ophyd.areadetector.filestore_mixins import FileStoreHDF5IterativeWrite
from ophyd.areadetector.plugins import HDF5Plugin, ImagePlugin, ROIPlugin, StatsPlugin


class ImageFile(HDF5Plugin, FileStoreHDF5IterativeWrite):
    storage = Cpt(EpicsSignalWithRBV, "Storage", string=True, kind="config")


class SparseFile(HDF5Plugin):
    sigma = Cpt(EpicsSignalWithRBV, "Sigma", kind="config")
    occupancy = Cpt(EpicsSignalRO, "Occupancy_RBV")
    total = Cpt(EpicsSignalRO, "Total_RBV")
    num_flushed = Cpt(EpicsSignalRO, "NumFlushed_RBV", kind="omitted")


class Darks(Device):
    """`bps.trigger(camera.darks, wait=True)` takes them."""

    take = Cpt(EpicsSignal, "Take", trigger_value=1, kind="omitted")
    num_frames = Cpt(EpicsSignalWithRBV, "NumFrames", kind="config")
    file_path = Cpt(EpicsSignalWithRBV, "FilePath", string=True, kind="config")
    valid = Cpt(EpicsSignalRO, "Valid_RBV", kind="config")
    age = Cpt(EpicsSignalRO, "Age_RBV", kind="config")


class Health(Device):
    state = Cpt(EpicsSignalRO, "State_RBV", string=True)
    frames_whole = Cpt(EpicsSignalRO, "FramesWhole_RBV")
    frames_partial = Cpt(EpicsSignalRO, "FramesPartial_RBV")
    frames_missing = Cpt(EpicsSignalRO, "FramesMissing_RBV")
    disk_free = Cpt(EpicsSignalRO, "DiskFree_RBV", kind="omitted")


class Xpcs(Device):
    """The live correlator. A plan can end a continuous acquisition once `enough` is 1."""

    enable = Cpt(EpicsSignalWithRBV, "Enable", string=True, kind="config")
    bin = Cpt(EpicsSignalWithRBV, "Bin", kind="config")
    precision = Cpt(EpicsSignalWithRBV, "Precision", kind="config")
    contrast = Cpt(EpicsSignalRO, "Contrast_RBV")
    relaxation_time = Cpt(EpicsSignalRO, "RelaxationTime_RBV")
    relaxation_time_error = Cpt(EpicsSignalRO, "RelaxationTimeError_RBV")
    fit_status = Cpt(EpicsSignalRO, "FitStatus_RBV", string=True)
    diffusion = Cpt(EpicsSignalRO, "Diffusion_RBV")
    frames_skipped = Cpt(EpicsSignalRO, "FramesSkipped_RBV")
    drift_alarm = Cpt(EpicsSignalRO, "DriftAlarm_RBV")
    enough = Cpt(EpicsSignalRO, "Enough_RBV", kind="omitted")
    delays = Cpt(EpicsSignalRO, "Delays", kind="omitted")
    g2 = Cpt(EpicsSignalRO, "G2", kind="omitted")


class FastCCD(SingleTrigger, AreaDetector):
    """Each point records its losses, and a run that fails ends the scan."""

    _default_read_attrs = ("hdf5", "health")

    hdf5 = Cpt(ImageFile, "HDF1:", write_path_template="/", root="/")
    sparse = Cpt(SparseFile, "Sparse1:")
    image = Cpt(ImagePlugin, "image1:")
    stats = Cpt(StatsPlugin, "Stats1:")
    roi = Cpt(ROIPlugin, "ROI1:")
    darks = Cpt(Darks, "Dark1:", kind="config")
    health = Cpt(Health, "Status1:")
    xpcs = Cpt(Xpcs, "Xpcs1:")

    def read(self) -> Any:
        if self.health.state.get(use_monitor=False) == "Error":
            raise RuntimeError(f"{self.name}: {self.cam.status_message.get(as_string=True)}")
        return super().read()
