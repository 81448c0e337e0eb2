// Mien's browser client: a camera, a video or a picture in, facial Action Units out.
// mien.d.ts describes the interface.

/** @import * as Mien from "./mien.js" */

const PROTOCOL = "mien.v1";
// More would only queue on a slow network. This many keep up 30 frames a second over 400 ms.
const MOST_IN_FLIGHT = 12;
const MOST_IN_ENCODER = 3;
const PATIENCE_MS = 15_000;
const WORTH_RETRYING = ["UNREACHABLE", "UNAVAILABLE", "DEADLINE_EXCEEDED"];

export class MienError extends Error {
  name = "MienError";

  /** @param {Mien.Status} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {Mien.Server} settings @param {string} route @param {Record<string, unknown>} [query] */
function address({ server = new URL(".", import.meta.url) }, route, query = {}) {
  const url = new URL(route, new URL(String(server).replace(/\/?$/, "/"), location.href));
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return url;
}

/** @param {string} text @returns {string} Its UTF-8 bytes, one a character. */
const bytesOf = (text) => String.fromCharCode(...new TextEncoder().encode(text));

/** @param {URL} url @param {Mien.Server} settings @param {RequestInit} [init] @returns {Promise<any>} */
async function request(url, { token }, init) {
  const headers = new Headers(token ? { authorization: `Bearer ${bytesOf(token)}` } : {});
  const response = await fetch(url, { ...init, headers }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  if (body?.error?.status) throw new MienError(body.error.status, body.error.message);
  // A proxy answers in its own words.
  if (response?.status === 413) throw new MienError("RESOURCE_EXHAUSTED", "the picture is too large for the proxy");
  const hint = url.origin === location.origin ? "" : `, or it needs --allow-origin ${location.origin}`;
  throw new MienError("UNREACHABLE", `the server at ${url.host} cannot be reached${hint}`);
}

/**
 * Protobuf's JSON has 64-bit integers as strings.
 * @param {any} message @param {string[]} fields
 */
function toNumbers(message, ...fields) {
  for (const field of fields) message[field] = Number(message[field]);
}

/** @type {typeof Mien.listModels} */
export async function listModels(settings = {}) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return (await request(address(settings, "v1/models"), settings, { signal })).models;
}

/** @type {typeof Mien.analyzeImage} */
export async function analyzeImage(picture, settings = {}) {
  const url = address(settings, "v1/analyze-image", { ...settings.options, csv: settings.csv });
  const response = await request(url, settings, { method: "POST", body: picture });
  toNumbers(response.info.limits, "message_bytes", "pixels");
  toNumbers(response.result, "id", "timestamp_us");
  return response;
}

// Frames go out in Protobuf's binary encoding, which spares both ends base64.

/** @param {number} value @returns {number[]} */
const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);

/**
 * An AnalyzeRequest whose `input` is a message of whole numbers and one field of bytes.
 * @param {number} input @param {Record<number, number>} numbers @param {number} field @param {Uint8Array} bytes
 */
function encodeRequest(input, numbers, field, bytes) {
  const inner = Object.entries(numbers).flatMap(([number, value]) => [Number(number) << 3, ...varint(value)]);
  inner.push((field << 3) | 2, ...varint(bytes.length));
  const head = [(input << 3) | 2, ...varint(inner.length + bytes.length), ...inner];
  const message = new Uint8Array(head.length + bytes.length);
  message.set(head);
  message.set(bytes, head.length);
  return message;
}

/**
 * @typedef {object} Encoder
 * @property {object} [video] The stream's VideoFormat, if it makes packets.
 * @property {(canvas: OffscreenCanvas, us: number) => void} encode
 * @property {() => number} pending Frames that it has not given out yet.
 * @property {() => Promise<unknown>} flush
 * @property {() => void} close
 *
 * @typedef {{ send: (message: Uint8Array<ArrayBuffer>) => void, wake: () => void, fail: (error: Error) => void }} Sink
 */

/** @param {Sink} sink @returns {Encoder} */
function jpegEncoder(sink) {
  let [given, done] = [0, 0];
  let inOrder = Promise.resolve();
  return {
    encode(canvas, us) {
      const jpeg = canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
      ++given;
      inOrder = inOrder
        .then(async () => {
          const bytes = new Uint8Array(await (await jpeg).arrayBuffer());
          sink.send(encodeRequest(2, { 1: ++done, 2: us }, 3, bytes));
          sink.wake();
        })
        .catch(sink.fail);
    },
    pending: () => given - done,
    flush: () => inOrder,
    close() {},
  };
}

/** @param {number} width @param {number} height @param {Sink} sink @returns {Promise<Encoder | undefined>} */
async function packetEncoder(width, height, sink) {
  if (!globalThis.VideoEncoder) return undefined;
  // Neither reorders frames. H.264 is in most devices' hardware, and VP8 takes odd sizes.
  for (const [name, codec] of [
    ["CODEC_H264", width * height > 1920 * 1088 ? "avc1.42E033" : "avc1.42E028"],
    ["CODEC_VP8", "vp8"],
  ]) {
    /** @type {VideoEncoderConfig} */
    const config = { codec, width, height, framerate: 30, latencyMode: "realtime", avc: { format: "annexb" } };
    config.bitrate = Math.min(Math.max(1e6, 5 * width * height), 2e7);
    if (!(await VideoEncoder.isConfigSupported(config).catch(() => undefined))?.supported) continue;
    const encoder = new VideoEncoder({
      output(chunk) {
        const bytes = new Uint8Array(chunk.byteLength);
        chunk.copyTo(bytes);
        // `pts` is a sint64, which doubles what is not negative.
        sink.send(encodeRequest(3, { 2: 2 * chunk.timestamp, 5: Number(chunk.type === "key") }, 1, bytes));
      },
      error: sink.fail,
    });
    encoder.ondequeue = sink.wake;
    encoder.configure(config);
    return {
      video: { codec: name, time_base: { numerator: 1, denominator: 1e6 } },
      encode(canvas, us) {
        const frame = new VideoFrame(canvas, { timestamp: us });
        encoder.encode(frame);
        frame.close();
      },
      pending: () => encoder.encodeQueueSize,
      flush: () => encoder.flush().catch(sink.fail),
      close: () => encoder.state !== "closed" && encoder.close(),
    };
  }
  return undefined;
}

/** The newest frame of a camera or a video. */
class Source {
  /** @type {{ image: VideoFrame | HTMLVideoElement, us: number, arrivedMs: number } | undefined} */
  newest;
  ended = false;
  /** @type {Error | undefined} */
  failure;
  #lastUs = -1;
  /** @type {HTMLVideoElement | undefined} */
  #video;
  #closing = new AbortController();
  #wake;

  /** @param {MediaStream | HTMLVideoElement} input @param {() => void} wake */
  constructor(input, wake) {
    this.#wake = wake;
    const stream = input instanceof MediaStream ? input : input.srcObject;
    this.live = stream instanceof MediaStream;
    if (stream instanceof MediaStream) this.#watchStream(stream);
    else this.#watchVideo(/** @type {HTMLVideoElement} */ (input));
  }

  /** @param {MediaStream} stream */
  #watchStream(stream) {
    const [track] = stream.getVideoTracks();
    if (!track) throw new TypeError("the MediaStream has no video track");
    // Where there is one, it goes on in a tab that is not shown.
    const Processor = /** @type {any} */ (globalThis).MediaStreamTrackProcessor;
    if (Processor) {
      /** @type {number | undefined} */
      let originUs;
      const frames = new WritableStream({
        write: (frame) => this.#offer(frame, frame.timestamp - (originUs ??= frame.timestamp)),
      });
      const end = () => this.#end();
      new Processor({ track }).readable.pipeTo(frames, { signal: this.#closing.signal }).then(end, end);
      return;
    }
    // A track that its owner stops gives no event.
    const timer = setInterval(() => track.readyState === "ended" && this.#end(), 250);
    this.#closing.signal.onabort = () => clearInterval(timer);
    const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
    this.#watchVideo(video);
    this.#play(video);
  }

  /** @param {HTMLVideoElement} video */
  #watchVideo(video) {
    this.#video = video;
    const { signal } = this.#closing;
    /** @type {number | undefined} */
    let originMs;
    /** @type {VideoFrameRequestCallback} */
    const onFrame = (now, { mediaTime }) => {
      if (signal.aborted) return;
      video.requestVideoFrameCallback(onFrame);
      if (!video.seeking) this.#offer(video, this.live ? 1e3 * (now - (originMs ??= now)) : 1e6 * mediaTime);
    };
    video.requestVideoFrameCallback(onFrame);
    video.addEventListener("ended", () => this.#end(), { signal });
    const fail = () => this.#fail(new Error(`the video cannot be played: ${video.error?.message}`));
    video.addEventListener("error", fail, { signal });
    if (video.error) return fail();
    if (this.live) return;
    const offerShown = () => this.#offer(video, 1e6 * video.currentTime);
    if (video.seeking) video.addEventListener("seeked", offerShown, { signal, once: true });
    else if (video.readyState >= video.HAVE_CURRENT_DATA) offerShown();
  }

  /** @param {VideoFrame | HTMLVideoElement} image @param {number} us */
  #offer(image, us) {
    this.#forget();
    this.newest = { image, us: Math.round(us), arrivedMs: performance.now() };
    if (this.newest.us <= this.#lastUs) this.#forget();
    this.#wake();
  }

  #forget() {
    if (this.newest && "close" in this.newest.image) this.newest.image.close();
    this.newest = undefined;
  }

  #end() {
    this.ended = true;
    this.#wake();
  }

  /** @param {Error} error */
  #fail(error) {
    this.failure = error;
    this.#wake();
  }

  /** @param {HTMLVideoElement} video */
  #play(video) {
    video.play().catch((error) => error.name !== "AbortError" && this.#fail(error));
  }

  /** The newest frame's width and height. */
  size() {
    const { image } = /** @type {NonNullable<Source["newest"]>} */ (this.newest);
    return "close" in image ? [image.displayWidth, image.displayHeight] : [image.videoWidth, image.videoHeight];
  }

  /**
   * Drawing turns the frame upright, which an encoder would not.
   * @param {OffscreenCanvas} canvas
   */
  takeInto(canvas) {
    const { image, us, arrivedMs } = /** @type {NonNullable<Source["newest"]>} */ (this.newest);
    canvas.getContext("2d", { alpha: false })?.drawImage(image, 0, 0, canvas.width, canvas.height);
    this.#lastUs = us;
    this.#forget();
    return { us, arrivedMs };
  }

  /**
   * A recording waits while its frames cannot be sent. A camera's are lost.
   * @param {boolean} wanted
   */
  pace(wanted) {
    if (this.live || !this.#video) return;
    if (!wanted) this.#video.pause();
    else if (this.#video.paused && !this.#video.ended) this.#play(this.#video);
  }

  /**
   * Goes back to a frame of a recording that was sent and not answered.
   * @param {number} us
   */
  rewind(us) {
    if (this.live || !this.#video) return;
    this.#forget();
    [this.#lastUs, this.ended] = [us - 1, false];
    const offerShown = () => this.#video && this.#offer(this.#video, us);
    this.#video.addEventListener("seeked", offerShown, { signal: this.#closing.signal, once: true });
    // Inside the frame, whatever the rounding.
    this.#video.currentTime = (us + 500) / 1e6;
  }

  close() {
    this.#closing.abort();
    this.#forget();
    this.#video?.pause();
  }
}

/** One Analyze call, on a WebSocket. */
class Call {
  /** @type {Mien.StreamInfo | undefined} */
  info;
  /** @type {Error | undefined} */
  failure;
  complete = false;
  /** What an encoder gave after the limit was reached. @type {(Uint8Array<ArrayBuffer> | string)[]} */
  #outbox = [];
  #sent = 0;
  #consumed = 0;
  #timer = 0;
  #socket;
  #wake;

  /**
   * @param {URL} url @param {Mien.Server} settings @param {object} config
   * @param {(response: any) => void} onResponse @param {() => void} wake
   */
  constructor(url, settings, config, onResponse, wake) {
    this.#wake = wake;
    url.protocol = url.protocol.replace("http", "ws");
    // A page cannot set a WebSocket's headers, and URLs get into logs.
    const base64 = btoa(bytesOf(settings.token ?? ""));
    const token = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    this.#socket = new WebSocket(url, token ? [PROTOCOL, `mien.bearer.${token}`] : [PROTOCOL]);
    const lost = new MienError("UNREACHABLE", `the connection to ${url.host} was lost`);
    let opened = false;
    this.#expectAnswer();
    this.#socket.onopen = () => {
      opened = true;
      this.#socket.send(JSON.stringify({ config }));
    };
    this.#socket.onmessage = ({ data }) => {
      const response = JSON.parse(data);
      if (response.error) return this.fail(new MienError(response.error.status, response.error.message));
      this.info ??= response.info;
      this.#consumed = Number(response.consumed);
      clearTimeout(this.#timer);
      if (this.#sent > this.#consumed) this.#expectAnswer();
      this.#sendOutbox();
      onResponse(response);
      wake();
    };
    this.#socket.onclose = ({ code }) => {
      this.complete = code === 1000;
      if (this.complete) return wake();
      if (opened) return this.fail(lost);
      // Browsers hide why a WebSocket was refused, but a plain request gets the same answer.
      const refused = new MienError("UNREACHABLE", `${url.host} answers, but takes no WebSocket`);
      listModels(settings).then(
        () => this.fail(refused),
        (error) => this.fail(error),
      );
    };
  }

  #expectAnswer() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.fail(new MienError("UNREACHABLE", "the server does not answer")), PATIENCE_MS);
  }

  #window() {
    return Math.min(this.info?.limits.inputs_in_flight ?? 0, MOST_IN_FLIGHT) - (this.#sent - this.#consumed);
  }

  /** How many more inputs it takes now. */
  room() {
    return this.#window() - this.#outbox.length;
  }

  /** @param {Uint8Array<ArrayBuffer> | string} message */
  send(message) {
    this.#outbox.push(message);
    this.#sendOutbox();
  }

  #sendOutbox() {
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    for (const message of this.#outbox.splice(0, this.#window())) {
      if (this.#sent++ === this.#consumed) this.#expectAnswer();
      this.#socket.send(message);
    }
  }

  halfClose() {
    this.send(new Uint8Array());
  }

  /** @param {Error} error */
  fail(error) {
    this.failure ??= error;
    this.close();
    this.#wake();
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }
}

/** One input, as a run of calls. Frames, times and face ids count on from one to the next. */
class Analysis {
  /** @type {Mien.StreamInfo | undefined} */
  info;
  #settings;
  #source;
  #stopped = false;
  #over = false;
  #reconfigured = false;
  /** @type {{ seconds: number, asked: boolean, resolve: (options: Mien.Options) => void, reject: (error: Error) => void } | undefined} */
  #resting;
  #failures = 0;
  #lastFrame = 0;
  #nextFace = 0;
  /** @type {{ us: number, arrivedMs: number }[]} */
  #unanswered = [];
  #wake = () => {};

  /** @param {MediaStream | HTMLVideoElement} input @param {Mien.Settings} settings */
  constructor(input, settings) {
    this.#settings = { ...settings };
    this.#source = new Source(input, () => this.#wake());
    this.finished = this.#run().finally(() => {
      this.#over = true;
      this.#abandonResting();
      this.#source.close();
    });
  }

  /** @param {Mien.Options} options */
  configure(options) {
    this.#settings.options = options;
    this.#reconfigured = true;
    this.#wake();
  }

  /** @returns {Promise<Mien.Options>} */
  async measureRestingFace(seconds = 2) {
    if (this.#resting || this.#over) throw new Error("it is being measured already, or the analysis is over");
    return new Promise((resolve, reject) => (this.#resting = { seconds, asked: false, resolve, reject }));
  }

  stop() {
    this.#stopped = true;
    this.#wake();
    return this.finished;
  }

  /** @param {() => unknown} condition @param {Call} [call] */
  async #until(condition, call) {
    for (;;) {
      const failure = this.#source.failure ?? call?.failure;
      if (failure) throw failure;
      if (condition()) return;
      await new Promise((resolve) => (this.#wake = () => resolve(undefined)));
    }
  }

  async #run() {
    const source = this.#source;
    for (;;) {
      await this.#until(() => (source.pace(!source.newest), source.newest || source.ended || this.#stopped));
      if (this.#stopped || !source.newest) return;
      try {
        await this.#stream();
      } catch (error) {
        if (!(error instanceof MienError && WORTH_RETRYING.includes(error.status))) throw error;
        if (this.#stopped) return;
        this.#settings.onRetry?.(error);
        if (this.#unanswered.length) source.rewind(this.#unanswered[0].us);
        await this.#backOff();
      }
    }
  }

  async #backOff() {
    let due = false;
    const ms = Math.min(500 * 2 ** this.#failures++, 5000) * (0.5 + Math.random() / 2);
    setTimeout(() => {
      due = true;
      this.#wake();
    }, ms);
    await this.#until(() => due || this.#stopped);
  }

  /** Sends frames until they end, or their size or the options change. */
  async #stream() {
    const [source, settings] = [this.#source, this.#settings];
    this.#reconfigured = false;
    const [width, height] = source.size();
    const canvas = new OffscreenCanvas(width, height);
    let frame = source.takeInto(canvas);
    const startUs = frame.us;
    this.#unanswered = [frame];

    const wake = () => this.#wake();
    /** @type {Sink} */
    const sink = {
      wake,
      send: (message) => call.send(message),
      fail(error) {
        settings.jpeg = true;
        call.fail(encoder.video ? new MienError("UNAVAILABLE", `the video encoder failed: ${error.message}`) : error);
      },
    };
    const encoder = (!settings.jpeg && (await packetEncoder(width, height, sink))) || jpegEncoder(sink);
    const place = { frames_before: this.#lastFrame, time_before_us: startUs, first_face_id: this.#nextFace };
    const url = address(settings, "v1/analyze", { ...place, csv: settings.csv });
    const { options, combinations, onEpisode } = settings;
    const config = { options, live: source.live, video: encoder.video, episodes: Boolean(onEpisode), combinations };
    const call = new Call(url, settings, config, (response) => this.#deliver(response), wake);
    const hasRoom = () => encoder.pending() < Math.min(call.room(), MOST_IN_ENCODER);
    const isOver = () => this.#stopped || this.#reconfigured || (source.ended && !source.newest);
    try {
      await this.#until(() => call.info || this.#stopped, call);
      if (!call.info) return;
      for (;;) {
        this.#askForResting(call, frame.us - startUs);
        encoder.encode(canvas, frame.us - startUs);
        await this.#until(() => (source.pace(hasRoom()), isOver() || (hasRoom() && source.newest)), call);
        if (isOver() || String(source.size()) !== String([width, height])) break;
        this.#unanswered.push((frame = source.takeInto(canvas)));
      }
      source.pace(false);
      await encoder.flush();
      call.halfClose();
      await this.#until(() => call.complete, call);
    } finally {
      source.pace(false);
      if (this.#resting?.asked) this.#abandonResting();
      encoder.close();
      call.close();
    }
  }

  /** @param {Call} call @param {number} us */
  #askForResting(call, us) {
    if (!this.#resting || this.#resting.asked) return;
    this.#resting.asked = true;
    call.send(JSON.stringify({ resting: { start_us: us, end_us: us + Math.round(1e6 * this.#resting.seconds) } }));
  }

  #abandonResting() {
    this.#resting?.reject(new MienError("CANCELLED", "the stream ended first"));
    this.#resting = undefined;
  }

  /**
   * The server uses them from now on. They are kept for the calls to come.
   * @param {Mien.RestingFace[]} faces
   */
  #keepResting(faces) {
    const options = structuredClone(this.#settings.options ?? {});
    for (const { region, baseline, error } of faces) {
      if (!error) (options.regions?.find(({ name }) => name === region) ?? options).baseline = baseline;
    }
    this.#settings.options = options;
    const error = faces.find((face) => face.error)?.error;
    if (error) this.#resting?.reject(new MienError("INVALID_ARGUMENT", error));
    else this.#resting?.resolve(options);
    this.#resting = undefined;
  }

  /** @param {Mien.AnalyzeResponse} response */
  #deliver({ info, results, episodes, resting_faces, csv }) {
    const { onInfo, onResult, onEpisode, onCsv } = this.#settings;
    if (info) {
      toNumbers(info.limits, "message_bytes", "pixels");
      const isFirst = !this.info;
      this.info = info;
      if (csv && isFirst) onCsv?.(csv);
      onInfo?.(info);
      return;
    }
    if (csv) onCsv?.(csv);
    for (const result of results) {
      toNumbers(result, "id", "timestamp_us");
      this.#failures = 0;
      this.#lastFrame = Math.max(this.#lastFrame, result.id);
      for (const face of result.faces) this.#nextFace = Math.max(this.#nextFace, face.id + 1);
      let frame;
      while (this.#unanswered[0]?.us <= result.timestamp_us) frame = this.#unanswered.shift();
      if (!result.dropped) onResult?.(result, frame ? performance.now() - frame.arrivedMs : NaN);
    }
    for (const episode of episodes) {
      toNumbers(episode, "onset_us", "peak_us", "offset_us");
      onEpisode?.(episode);
    }
    if (resting_faces.length) this.#keepResting(resting_faces);
  }
}

/** @type {typeof Mien.analyze} */
export const analyze = (input, settings = {}) => new Analysis(input, settings);
