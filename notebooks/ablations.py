# %% [markdown]
# # Ablations (Table 3)
#
# Five features of one face are edited in turn, and the face is scored once at the end. Edit error is the distance of
# those five from their targets, and entanglement is the drift of the other 18, both in sigma.

# %%
from IPython.display import Image, Markdown

from upface.benchmark.results import Results

results = Results()
errors = results.table("table3")["edit_error"]
Markdown(
    f"With preset **{results.preset}**, doing nothing leaves an edit error of {errors['no_edit']:.2f}. The paper's "
    f"method leaves {errors['upface']:.2f}, and {errors['upface_3x']:.2f} after three passes; the paper reports "
    f"{results.paper_table3.at['upface', 'edit_error']} and {results.paper_table3.at['upface_3x', 'edit_error']}."
)

# %%
results.shown("table3")

# %% [markdown]
# The paper's own figures, from StyleGAN2 and SPIGA:

# %%
results.paper_table3

# %% [markdown]
# ## Does each loss term do what the paper says?
#
# Each difference is taken face by face and seed by seed, so its interval is narrower than those in the table.

# %%
results.claims_about("minus upface")

# %% [markdown]
# ## One edit per face

# %%
results.shown("table3_single")

# %% [markdown]
# ## Which features are hard?

# %%
Image(results.figure("achieved.png"))

# %%
results.errors_by_feature().round(2)

# %% [markdown]
# ## Training

# %%
Image(results.figure("training.png"))
