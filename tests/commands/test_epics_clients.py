"""EPICS Base's tools, and unmodified ophyd and Bluesky, against `fccd serve --emulate`."""

import re
import subprocess
from pathlib import Path

import bluesky.plan_stubs as bps
import h5py
import numpy as np
import pytest
from beamline import run_tool, tool
from bluesky import RunEngine
from bluesky.plans import count, scan
from fccd_ophyd import FastCCD
from harness import ROOT, Run, wait_until
from ophyd import AreaDetector, Component, SingleTrigger
from ophyd.areadetector.filestore_mixins import FileStoreHDF5IterativeWrite
from ophyd.areadetector.plugins import HDF5Plugin, ImagePlugin, ROIPlugin, StatsPlugin
from ophyd.sim import motor


class Hdf5(HDF5Plugin, FileStoreHDF5IterativeWrite):
    pass


class Stock(SingleTrigger, AreaDetector):
    hdf5 = Component(Hdf5, "HDF1:", write_path_template="/", root="/", read_attrs=[])
    image = Component(ImagePlugin, "image1:")
    stats = Component(StatsPlugin, "Stats1:")
    roi = Component(ROIPlugin, "ROI1:")


def run_plan(plan):
    documents = []
    RunEngine({}, context_managers=[])(plan, lambda name, document: documents.append((name, document)))
    return lambda kind: [document for name, document in documents if name == kind]


def recorded_images(documents):
    """As Bluesky's AD_HDF5 reader finds them: a stack for each event."""
    (resource,) = documents("resource")
    assert resource["spec"] == "AD_HDF5"
    options = resource["resource_kwargs"]
    name = Path(resource["root"], resource["resource_path"])
    with h5py.File(name) as file:
        frames = file["/entry/data/data"][()]
    points = [datum["datum_kwargs"]["point_number"] for datum in documents("datum")]
    assert len(frames) == len(points) * options["frame_per_point"]
    return frames.reshape(len(points), options["frame_per_point"], *frames.shape[1:])[points]


def test_bluesky_counts_and_scans_with_a_stock_area_detector(daemon):
    camera = Stock(daemon.prefix, name="camera", read_attrs=["hdf5", "stats.total"])
    camera.wait_for_connection(timeout=30)
    camera.hdf5.write_path_template = f"{Path('data').absolute()}/%Y/%m/%d/"
    camera.cam.acquire_time.set(0.00123456).wait(10)
    camera.cam.num_images.set(3).wait(10)

    for plan, points in ((count([camera], 4), 4), (scan([camera], motor, 0, 1, 5), 5)):
        documents = run_plan(plan)
        images = recorded_images(documents)
        assert images.shape == (points, 3, 92, 960)
        assert [event["data"]["camera_stats_total"] for event in documents("event")] == list(
            images[:, -1].sum(axis=(1, 2))
        )
        assert tuple(documents("descriptor")[0]["data_keys"]["camera_image"]["shape"]) == (3, 92, 960)
    assert np.array_equal(camera.image.image, images[-1, -1:])
    assert camera.roi.size.get()[:2] == (2050, 2050)
    assert daemon["cam1:AcquireTimeActual_RBV"] == pytest.approx(0.00123)
    assert daemon["cam1:ArrayCounter_RBV"] == 27


def test_our_device_takes_darks_records_losses_and_stops_a_scan_that_fails(daemon):
    camera = FastCCD(daemon.prefix, name="fccd")
    camera.wait_for_connection(timeout=30)
    camera.hdf5.write_path_template = f"{Path('data').absolute()}/"
    daemon["Dark1:NumFrames"] = 10
    run_plan(bps.trigger(camera.darks, wait=True))
    assert camera.darks.valid.get(use_monitor=False)
    assert run_plan(count([camera]))("event")[0]["data"]["fccd_health_frames_whole"] == 1

    daemon["cam1:Power"] = "OFF"
    wait_until(lambda: daemon["cam1:Power_RBV"] == "OFF" and "is done" in daemon.message)
    with pytest.raises(RuntimeError, match="no firmware"):
        run_plan(count([camera]))


def test_the_command_line_tools_see_both_edges_completion_and_the_image(daemon):
    p = daemon.prefix
    with subprocess.Popen(
        [tool("camonitor"), "-tn", p + "cam1:Acquire_RBV"], stdout=subprocess.PIPE, text=True
    ) as monitor:
        edges = [monitor.stdout.readline().split()[1]]
        for _ in range(5):
            assert run_tool("caput", "-c", "-w", "30", p + "cam1:Acquire", "1").stdout.split()[-1] == "Done"
            edges += [monitor.stdout.readline().split()[1] for _ in range(2)]
        monitor.kill()
    assert edges == ["Done", *["Acquiring", "Done"] * 5]
    assert run_tool("caget", "-t", p + "cam1:ArrayCounter_RBV").stdout.strip() == "5"
    assert "FastCCD" in run_tool("pvget", p + "cam1:Model_RBV").stdout

    image = run_tool("pvget", "-M", "raw", p + "Pva1:Image").stdout
    words = np.array(re.search(r"ushort\[\] +\[([^\]]*)", image)[1].split(","), np.uint16)
    assert np.array_equal(words, daemon["image1:ArrayData"])
    assert re.findall(r"int size (\d+)", image) == ["960", "92"]
    assert re.search(r"name ColorMode\s+any value\s+int +0", image)
    assert "uniqueId 5" in image
    structure = run_tool("pvinfo", p + "Pva1:Image").stdout
    assert len(re.findall(r"\[\] \w+Value", structure)) == 11
    assert all(name in structure for name in ("epics:nt/NTNDArray:1.0", "codec_t", "dimension_t"))


def test_statistics_of_a_region_agree_with_numpy(daemon):
    daemon.set("ROI1", MinX=100, MinY=10, SizeX=50, SizeY=400, BinX=2)
    daemon.set("Stats1", NDArrayPort="ROI1", BgdWidth=2)
    daemon["image1:NDArrayPort"] = "ROI1"
    daemon.start("HDF1:Capture")
    daemon["cam1:Acquire"] = 1
    daemon["HDF1:Capture"] = 0
    wait_until(lambda: daemon["HDF1:Capture_RBV"] == "Done")

    part = Run(daemon["HDF1:FullFileName_RBV"]).images()[0, 10:, 100:150].astype(float)
    border = (part.sum() - part[2:-2, 2:-2].sum()) / (part.size - part[2:-2, 2:-2].size)
    y, x = np.indices(part.shape)
    expected = {
        "Total": part.sum(),
        "Net": part.sum() - border * part.size,
        "Sigma": part.std(),
        "MinValue": part.min(),
        "MaxX": x.flat[part.argmax()],
        "CentroidY": np.average(y, weights=part),
        "SigmaX": np.sqrt(np.cov(x.ravel(), aweights=part.ravel(), ddof=0)),
    }
    assert {name: daemon[f"Stats1:{name}_RBV"] for name in expected} == pytest.approx(expected)
    assert (daemon["ROI1:ArraySizeX_RBV"], daemon["ROI1:ArraySizeY_RBV"]) == (25, 82)
    assert np.array_equal(daemon["image1:ArrayData"], part.reshape(-1, 2).sum(axis=1) // 2)


def test_every_pv_of_the_phoebus_screen_exists(daemon):
    names = re.findall(r"<pv_name>\$\(P\)([^<]+)", (ROOT / "epics/clients/fccd.bob").read_text())
    assert len(names) > 30
    assert all(daemon.pv(name).connected for name in names)
