# %% [markdown]
# # The smile benchmark (Table 2)
#
# Every method makes the same neutral faces smile. One classifier picks those faces, teaches InterFaceGAN, guides the
# choice of GANSpace's component and scores the edits. That is circular, as in the paper, and favours the baselines.

# %%
from IPython.display import Image, Markdown

from upface.benchmark.results import Results

results = Results()
table, smile = results.table("table2"), results.settings["smile"]
Markdown(
    f"With preset **{results.preset}**, each method gets the smallest strength that reaches accuracy "
    f"{smile['accuracy']} on {smile['calibration_faces']} faces, and is scored on {smile['faces']} others. "
    f"UP-FacE then keeps an identity cosine of {table.at['upface', 'id_score']:.3f}, InterFaceGAN "
    f"{table.at['interfacegan', 'id_score']:.3f} and GANSpace {table.at['ganspace', 'id_score']:.3f}."
)

# %%
results.shown("table2")

# %% [markdown]
# The paper's own figures. Its FID can be compared only with a column named `fid`, never with `fd_dinov2`.

# %%
results.paper_table2

# %% [markdown]
# ## All strengths
#
# One operating point can flatter anyone. A Fréchet distance rises as the sample shrinks, so compare these curves with
# each other and not with the table.

# %%
Image(results.figure("smile_curves.png"))

# %%
results.claims_about("upface minus")

# %%
Image(results.figure("smile_methods.jpg"))
