// The images of a prompt. Each is uploaded as it is added, so that a draft holds only its id.

import { el } from "./dom.js";
import { ask } from "./link.js";
import { icon, iconButton, toast } from "./widgets.js";

const PIECE_BYTES = 150_000;
/** A phone's photo is far larger than the model can use, or the server takes. */
const SHRINK_ABOVE = 2_000_000;
const LONGEST_SIDE = 2000;

/** @param {() => void} changed */
export function attachments(changed) {
  const previews = el("div.previews");
  const chooser = el("input", { type: "file", accept: "image/*", multiple: true, hidden: true });
  const all = () => [...previews.querySelectorAll("figure")];

  /** @param {Blob} [image] none for one that a stored draft names */
  function preview(image) {
    const picture = image && el("img", { src: URL.createObjectURL(image), alt: "Attached image" });
    picture?.addEventListener("load", () => URL.revokeObjectURL(picture.src));
    const remove = iconButton(
      "close",
      "Remove the image",
      () => {
        figure.remove();
        changed();
      },
      "plain",
    );
    const figure = el("figure", {}, picture ?? icon("image"), remove);
    return previews.appendChild(figure);
  }

  /** @param {FileList} files */
  async function add(files) {
    for (const [file, figure] of [...files].map(
      (one) => /** @type {const} */ ([one, preview(one)]),
    )) {
      try {
        figure.dataset.id = await upload(await shrunk(file));
        changed();
      } catch (error) {
        figure.remove();
        toast(error);
      }
    }
  }

  chooser.addEventListener("change", () => {
    if (chooser.files) add(chooser.files);
    chooser.value = "";
  });
  return {
    previews,
    picker: el(
      "span",
      {},
      iconButton("image", "Attach an image", () => chooser.click()),
      chooser,
    ),
    add,
    ids: () => all().flatMap((figure) => figure.dataset.id ?? []),
    isBusy: () => all().some((figure) => !figure.dataset.id),
    /** @param {string[]} ids */
    set(ids) {
      previews.replaceChildren();
      for (const id of ids) preview().dataset.id = id;
    },
  };
}

/**
 * @param {File} file
 * @returns {Promise<Blob>}
 */
async function shrunk(file) {
  if (file.size <= SHRINK_ABOVE && /^image\/(png|jpeg|gif|webp)$/.test(file.type)) return file;
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error("this is no image; send a PNG, JPEG, GIF or WebP");
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(
    Math.ceil(bitmap.width * scale),
    Math.ceil(bitmap.height * scale),
  );
  canvas.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
}

/**
 * @param {Blob} blob
 * @returns {Promise<string>} its id
 */
async function upload(blob) {
  let [image, at] = ["", 0];
  do {
    const bytes = new Uint8Array(await blob.slice(at, at + PIECE_BYTES).arrayBuffer());
    const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    image = await ask({ get: { upload: { image: image || null, base64 } } });
    at += PIECE_BYTES;
  } while (at < blob.size);
  return image;
}
