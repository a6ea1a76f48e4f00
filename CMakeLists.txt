cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(SSMCorrespondence)

# The four empty values are the publisher's to fill in: see docs/publishing.md.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_CONTRIBUTORS "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")
set(EXTENSION_DESCRIPTION "Builds a statistical shape model from segmentations, meshes or outlines, and shows the mean shape and the ways in which a cohort varies. It finds corresponding points by itself, with nothing to tune or install.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE.txt")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(SSMCorrespondence)

# The library, the resources and the manual go beside the module. They need a call of their own,
# because the macro leaves paths that start with ../ out of the install.
file(GLOB_RECURSE LIBRARY_SCRIPTS CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  SSMCorrespondenceLib/*.py
  )
file(GLOB_RECURSE LIBRARY_RESOURCES CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  SSMCorrespondenceLib/*
  Resources/*
  docs/*.md
  docs/images/*
  )
list(FILTER LIBRARY_RESOURCES EXCLUDE REGEX "\\.py$|/__pycache__/|/\\.")
slicerMacroBuildScriptedModule(
  NAME SSMCorrespondenceLib
  SCRIPTS ${LIBRARY_SCRIPTS}
  RESOURCES ${LIBRARY_RESOURCES}
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
