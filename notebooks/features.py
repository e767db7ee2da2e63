# %% [markdown]
# # Features and correlations
#
# Each of the 23 features is a signed sum of landmark coordinates. An edit names a value in standard deviations, so the
# population that sets those units matters.

# %%
from IPython.display import Image, Markdown

from upface.benchmark.results import Results

results = Results()
Image(results.figure("landmarks.jpg"))

# %%
units = results.table("feature_stats")
shut = results.table("claims").filter(like="shut mouth", axis=0).iloc[0]
Markdown(
    f"With preset **{results.preset}**, the units come from {units['n'].iloc[0]:,} faces ({units['source'].iloc[0]}), "
    f"in pixels of the 1024 px frame. One sigma of mouth width is {units.at['mouth_width', 'std']:.1f} px. "
    f"A shut mouth lies at {shut['measured']:.2f} sigma; the paper has {shut['paper']}."
)

# %%
units[["mean", "std"]].round(1)

# %% [markdown]
# ## Correlations
#
# Equation 3 lets a feature drift more freely the more it correlates with the one being edited.

# %%
Image(results.figure("correlations.png"))

# %%
pairs = results.strongest_correlations(10)
first = pairs.iloc[0]
Markdown(f"The strongest pair is {first['feature']} with {first['with']}, at {first['pearson']:.2f}.")

# %%
pairs.round(2).style.hide().format(precision=2)

# %%
results.claims_about("Pearson|sigmas")
