"""DICOM segmentations (SEG) and radiotherapy structure sets (RTSTRUCT), as label volumes."""
