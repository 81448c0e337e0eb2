// What the page says when something is wrong.

import { MienError } from "./mien.js";

/** @import { Face, FrameResult } from "./mien.js" */

/** @param {unknown} error */
const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error What getUserMedia threw. */
export function cameraProblem(error) {
  if (!navigator.mediaDevices) return "Browsers give the camera only to pages on HTTPS or localhost. Files still work.";
  /** @type {Record<string, string>} */
  const byName = {
    NotAllowedError: "The camera was refused. Allow it in the browser’s settings for this site, then start it again.",
    NotFoundError: "No camera was found. You can still open a picture or a video.",
    NotReadableError: "The camera cannot be started. Another program may be using it.",
  };
  return (error instanceof Error && byName[error.name]) || `The camera cannot be started: ${reasonOf(error)}.`;
}

/**
 * @param {unknown} error @param {boolean} hasToken
 * @returns {{ brief?: string, text: string }} `brief` is the state of the server, if that is the matter.
 */
export function serverProblem(error, hasToken) {
  const status = error instanceof MienError ? error.status : "";
  const reason = reasonOf(error);
  if (status === "UNAUTHENTICATED")
    return {
      brief: "Token needed",
      text: hasToken ? "The server does not accept this token." : "This server needs a token.",
    };
  if (status === "UNREACHABLE" || reason.includes("shutting down"))
    return { brief: "Server gone", text: `The server is gone: ${reason}.` };
  if (status === "UNAVAILABLE") return { brief: "Server full", text: `The server is full: ${reason}.` };
  return { text: `This cannot be analysed: ${reason}.` };
}

/** @param {unknown} error */
export function restingProblem(error) {
  // The server's own advice is for programs.
  const reason = reasonOf(error).includes("several faces") ? "only one face may be in view" : reasonOf(error);
  return `The resting face was not set: ${reason}.`;
}

/** @param {FrameResult} result @param {Face | undefined} face @param {FrameResult["overlooked"]} overlooked */
export function frameHint(result, face, overlooked) {
  if (result.error) return `A frame could not be read: ${result.error}.`;
  if (!face && overlooked?.turn_deg) return "No face is seen upright. The picture seems to be turned.";
  if (!face && overlooked?.face_pixels) return "No face is seen that is large enough. Come closer.";
  if (!face) return "No face is seen.";
  if (!face.success) return "The face is too turned, small, dark or covered to judge.";
  const hidden = /** @type {const} */ (["brows", "eyes", "mouth"]).filter((part) => face[`${part}_hidden`]);
  if (!hidden.length) return "";
  const verb = hidden.join() === "mouth" ? "is" : "are";
  return `The ${hidden.join(" and the ")} ${verb} hidden, and not judged.`;
}
