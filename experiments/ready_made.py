"""Rebuilds the package's ready-made models, from open corpora alone.

python -m experiments.ready_made --data_dir=DIR --out=gaitav/models
"""

from absl import flags

from experiments import cli
from gaitav.errors import GaitavError
from gaitav.io.models import CARD_FILE, check_destination
from gaitav.io.paths import as_path
from gaitav.methods.ready_made import FOLDERS
from gaitav.methods.stored import save_model
from gaitav.pipeline.media_models import build_media_model
from gaitav.pipeline.pocket_model import build_pocket_model
from gaitav.report.card import card_summary

MODELS = flags.DEFINE_list("models", list(FOLDERS), "Which to rebuild.")
OUT = flags.DEFINE_string("out", "runs/ready_made/models", "Gets a folder for each model.")
OUT_DIR = flags.DEFINE_string("out_dir", "runs/ready_made/work", "For checkpoints, and each test's results.")
DATA_DIR = flags.DEFINE_string(
    "data_dir",
    None,
    "Holds motionsense and sp_sw_har for pocket, which are downloaded without it; "
    "common_voice and speechocean762 for voice; and fairface for face.",
)


def main() -> None:
    cli.configure_libraries()
    if unknown := set(MODELS.value) - set(FOLDERS):
        raise GaitavError(f"there is no ready-made model {min(unknown)}; choose from {', '.join(FOLDERS)}")
    folders = {name: as_path(OUT.value) / name for name in MODELS.value}
    for out in folders.values():
        check_destination(out)
    data_dir = as_path(DATA_DIR.value) if DATA_DIR.value else None
    for name, out in folders.items():
        where = data_dir, as_path(OUT_DIR.value) / name, cli.progress_bar
        model = build_pocket_model(*where) if name == "pocket" else build_media_model(name, *where)
        save_model(model, out)
        print(card_summary(model.card), f"Model: {out}\nCard: {out / CARD_FILE}\n", sep="\n\n")


if __name__ == "__main__":
    cli.run(main)
