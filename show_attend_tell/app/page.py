"""The page's controls, and what each of them does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from ..datasets.photos.samples import sample_photos
from ..outputs.viz.page import SCRIPT, STYLE
from ..support.errors import InputError
from .captioner import Captions
from .form import Form, FormCaptioner
from .results import NOTHING_YET, Upload, message_html, results_html

TITLE = "Show, Attend and Tell"
LEAD = "Caption a photo, and see where the model looked for each word."
MAX_FILE_BYTES = 100_000_000
DELETE_UPLOADS = (3600, 24 * 3600)  # look every hour for those that are a day old
# Gradio drops characters such as "!" from the name of the file that it stores.
WITH_FILE_NAMES = "(files) => [files, files.map((file) => file.orig_name)]"


def build(captioner: Captions) -> gr.Blocks:
    captions = FormCaptioner(captioner)
    progress = gr.Progress()

    def answer(photos: list[Upload], *typed: str, progress: gr.Progress = progress) -> str:
        if not photos:
            return message_html("Choose a photo first.")
        form = Form(*(text or "" for text in typed))
        try:
            results = captions.caption_each([photo.path for photo in photos], form)
            pairs = zip(progress.tqdm(photos, "Captioning", unit="photos"), results, strict=True)
            return results_html(pairs, "your sentence" if form.sentence.strip() else "")
        except InputError as error:
            return message_html(str(error))

    with gr.Blocks(title=TITLE, analytics_enabled=False, delete_cache=DELETE_UPLOADS) as blocks:
        gr.HTML(f"<h1>{TITLE}</h1><p>{LEAD}</p>", elem_id="sat-title", padding=False)
        photos = gr.State([])
        choices = _sources(photos)
        with gr.Row(elem_id="sat-main"):
            with gr.Column(scale=2, min_width=320):
                gr.HTML(f'<div id="sat-refused" data-limit="{MAX_FILE_BYTES}"></div>')
                result = gr.HTML(NOTHING_YET, elem_id="sat-result", js_on_load=None)
            with gr.Column(scale=1, min_width=280):
                fields = _fields(has_naming=captioner.naming is not None)
                again = gr.Button("Caption again", variant="primary")
        for listen in (*choices, again.click, *(field.submit for field in fields)):
            listen(
                answer,
                [photos, *fields],
                result,
                trigger_mode="always_last",
                concurrency_id="model",  # which serves one request at a time
                concurrency_limit=1,
                api_visibility="private",
            )
    return blocks


def appearance() -> dict[str, Any]:
    """Options of `launch`. The fonts are the system's, since Gradio's own come from Google."""
    theme = gr.themes.Base(
        primary_hue="amber",
        neutral_hue="stone",
        radius_size="lg",
        font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("monospace")],
    ).set(
        button_primary_background_fill="*primary_300",
        button_primary_background_fill_dark="*primary_300",
        button_primary_background_fill_hover="*primary_400",
        button_primary_background_fill_hover_dark="*primary_400",
        button_primary_text_color="black",
        button_primary_text_color_dark="black",
    )
    scripts = SCRIPT, Path(__file__).with_name("page.js")
    return {
        "theme": theme,
        "css_paths": [STYLE, Path(__file__).with_name("page.css")],
        "head": "".join(f"<script>{path.read_text('utf-8')}</script>" for path in scripts),
    }


def _sources(photos: gr.State) -> list[Callable]:
    """Each way to choose photos. Returns the events that follow a choice."""
    private: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
    with gr.Row(elem_id="sat-sources"):
        # It takes any file, so that the library says what is wrong with a bad one.
        files = gr.UploadButton(
            "Drop, paste or choose photos", file_count="multiple", elem_id="sat-drop"
        )
        open_camera = gr.Button("Use the camera", elem_id="sat-camera-button")
        samples = {
            path: gr.Button(path.stem, icon=path, elem_classes="sat-sample")
            for path in sample_photos()
        }
    camera = gr.Image(
        sources=["webcam"],
        type="filepath",
        image_mode=None,
        webcam_options=gr.WebcamOptions(mirror=False),
        show_label=False,
        height=360,
        visible=False,
    )
    names, is_camera_open = gr.JSON(visible=False), gr.State(False)

    def uploaded(paths: list[str], names: list[str]) -> list[Upload]:
        return [Upload(str(name), str(path)) for name, path in zip(names, paths, strict=True)]

    def toggled(is_open: bool) -> tuple[bool, gr.Image]:
        return not is_open, gr.Image(None, visible=not is_open)

    def photographed(path: str | None) -> Any:
        return ([Upload("camera.png", path)], *toggled(True)) if path else gr.skip()

    open_camera.click(toggled, is_camera_open, [is_camera_open, camera], **private)
    choices = [
        files.upload(uploaded, [files, names], photos, js=WITH_FILE_NAMES, **private),
        camera.input(photographed, camera, [photos, is_camera_open, camera], **private),
    ]
    for path, button in samples.items():
        sample = gr.State([Upload(path.name, str(path))])
        choices.append(button.click(lambda chosen: chosen, sample, photos, **private))
    return [choice.success for choice in choices]


def _fields(has_naming: bool) -> list[gr.Textbox]:
    """In the order of `Form`."""

    def line(label: str, placeholder: str, info: str | None = None) -> gr.Textbox:
        return gr.Textbox(label=label, placeholder=placeholder, info=info, max_lines=1)

    fields = [line("Your own sentence", "a cat on a sofa", "The model follows it, word by word.")]
    with gr.Accordion("Steer the caption", open=False):
        fields += [
            line("Starts with", "there is"),
            line("Must have", "white, table"),
            line("Must not have", "man, woman"),
        ]
    if has_naming:
        with gr.Accordion("Add your own names", open=False):
            info = "One on each line. The first use downloads 1.1 GB."
            fields.append(gr.Textbox(label="Names", placeholder="kea\ntui", info=info, lines=4))
    return fields
