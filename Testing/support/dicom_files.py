"""Small DICOM SEG and RTSTRUCT files, written element by element as the standard lays them out."""

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.pixels import pack_bits


def item(**elements):
    dataset = Dataset()
    dataset.update(elements)
    return dataset


def decimals(values, digits=4):
    return [round(float(each), digits) for each in np.ravel(values)]


def save(path, dataset, kind, syntax=uid.ExplicitVRLittleEndian):
    dataset.SOPClassUID, dataset.SOPInstanceUID = kind, uid.generate_uid()
    dataset.FrameOfReferenceUID, dataset.SpecificCharacterSet = uid.generate_uid(), "ISO_IR 192"
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_image(path):
    return save(path, item(Modality="CT"), uid.CTImageStorage)


def write_segmentation(path, masks, grid, kind="BINARY", slices=None, sides=(), **how):
    """`masks` are (name, (I, J, K) bool) pairs. Slice k lies at index `slices[k]` of the `grid`.

    Empty frames are left out, and the rest are stored from the top down.
    """
    width, height, depth = masks[0][1].shape
    spacing = np.linalg.norm(grid[:3, :3], axis=0)
    volumes = dict(enumerate((mask for _, mask in masks), 1))
    if kind == "LABELMAP":
        volumes = {1: sum(number * mask for number, mask in volumes.items())}
    frames, groups = [], []
    for number, volume in volumes.items():
        for k in (k for k in reversed(range(depth)) if volume[:, :, k].any()):
            origin = (grid @ [0, 0, k if slices is None else slices[k], 1])[:3]
            groups.append(item(PlanePositionSequence=[item(ImagePositionPatient=decimals(origin))]))
            if kind != "LABELMAP":
                groups[-1].SegmentIdentificationSequence = [item(ReferencedSegmentNumber=number)]
            frames.append(volume[:, :, k].T.astype("u1"))
    pixels = np.where(frames, 200, 60) if kind == "FRACTIONAL" else np.array(frames)
    segments = [item(SegmentNumber=n, SegmentLabel=name) for n, (name, _) in enumerate(masks, 1)]
    for segment, side in zip(segments, sides, strict=False):
        code = item(CodeMeaning=segment.SegmentLabel)
        code.SegmentedPropertyTypeModifierCodeSequence = [item(CodeMeaning=side)]
        segment.SegmentedPropertyTypeCodeSequence = [code]
    measures = item(PixelSpacing=decimals(spacing[1::-1]), SliceThickness=decimals(spacing[2]))
    orientation = item(ImageOrientationPatient=decimals((grid[:3, :2] / spacing[:2]).T, 7))
    shared = item(PixelMeasuresSequence=[measures], PlaneOrientationSequence=[orientation])
    bits = 1 if kind == "BINARY" else 8
    dataset = item(Modality="SEG", SegmentationType=kind, SegmentSequence=segments)
    dataset.update({"Rows": height, "Columns": width, "NumberOfFrames": len(frames)})
    dataset.update({"BitsAllocated": bits, "BitsStored": bits, "HighBit": bits - 1})
    dataset.update({"SamplesPerPixel": 1, "PixelRepresentation": 0, "MaximumFractionalValue": 255})
    dataset.PhotometricInterpretation = "MONOCHROME2"
    dataset.SharedFunctionalGroupsSequence = [shared]
    dataset.PerFrameFunctionalGroupsSequence = groups
    dataset.PixelData = pack_bits(pixels.ravel()) if bits == 1 else pixels.astype("u1").tobytes()
    return save(path, dataset, uid.SegmentationStorage, **how)


def write_structure_set(path, regions, kind="CLOSED_PLANAR"):
    """`regions` are lists of (V, 3) contours in LPS mm, by name. They are stored to 0.01 mm."""
    names, contours = [], []
    for number, (name, own) in enumerate(regions.items(), 1):
        names.append(item(ROINumber=number, ROIName=name))
        sequence = [
            item(
                ContourGeometricType=kind if len(points) > 1 else "POINT",
                NumberOfContourPoints=len(points),
                ContourData=decimals(points, 2),
            )
            for points in own
        ]
        contours.insert(0, item(ReferencedROINumber=number, ContourSequence=sequence))
    dataset = item(Modality="RTSTRUCT", StructureSetROISequence=names, ROIContourSequence=contours)
    return save(path, dataset, uid.RTStructureSetStorage, uid.ImplicitVRLittleEndian)


def circle(radius, z, centre=(0, 0), count=48):
    """(count, 3) a polygon with the area of that circle."""
    angles = np.arange(count) * 2 * np.pi / count
    radius *= np.sqrt(2 * np.pi / count / np.sin(2 * np.pi / count))
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * radius + centre
    return np.column_stack([ring, np.full(count, z)])


def ball(radius, heights, centre=(0, 0)):
    return [circle(np.sqrt(radius**2 - z**2), z, centre) for z in heights if abs(z) < radius]
