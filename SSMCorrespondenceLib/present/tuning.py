"""How much a report holds. These keep its file light, whatever the size of the cohort."""

# Sliders, and their points in all. A point takes 8 bytes of the file.
MOST_SLIDERS, SLIDER_POINTS = 50, 100_000
# A coarser surface is drawn smooth, with up to so many points.
SMOOTHED_POINTS = 10_000
# Subjects that can be looked at. Any further ones are the least remarkable, and only listed.
MOST_SUBJECTS = 2_000
# Points in all for the subjects whose meshes are whole, at 8 bytes each; and the fewest of those.
WHOLE_POINTS, FEWEST_WHOLE = 130_000, 6
# Points in all for the others, at 4 bytes each; and the fewest for one, which still shows a flip.
SIMPLIFIED_POINTS, FEWEST_SIMPLIFIED = 250_000, 150
# Subjects whose inputs are read again and shown. Reading one takes about 0.1 to 0.5 s.
MOST_INPUTS = 30
# Vertices in all for those inputs, at 27 bytes each; and the most for one, which fills a panel.
INPUT_VERTICES, MOST_INPUT_VERTICES = 90_000, 12_000
# Covariates by which the scores can be coloured.
MOST_COVARIATES = 20
# Degrees by which the median subject may be turned, in a cohort that lay alike in its files. Among
# random poses the median is 132.
ALIKE_DEGREES = 45
