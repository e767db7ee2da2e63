# %% [markdown]
# # A tour of editing
#
# First what this run's model does, then the same from Python.

# %%
from IPython.display import Image, Markdown

from upface.benchmark.results import Results

results = Results()
Image(results.figure("sequential.jpg"))

# %%
Image(results.figure("progressive.jpg"))

# %%
Image(results.figure("gallery.jpg"))

# %% [markdown]
# ## From Python
#
# `Studio()` is the laptop preset with the bundled `precise` editor, whatever preset made the figures above. An edit
# returns a new face, whose features are measured on the result.

# %%
from upface import Studio  # noqa: E402

face = Studio().sample(seed=7)
edited = face.edit(mouth_width=1.0, eye_openness=-1.0)
Markdown(
    f"Mouth width went from {face.features['mouth_width']:+.2f} to {edited.features['mouth_width']:+.2f}, "
    f"and eye openness from {face.features['eye_openness']:+.2f} to {edited.features['eye_openness']:+.2f}."
)

# %%
face.image.reduce(3)

# %%
edited.image.reduce(3)

# %% [markdown]
# ## The worst cases
#
# A good number on a deformed face would be a failure, so the workflow draws the edits most likely to be one.

# %%
Image(results.figure("lowest_identity.jpg"))
