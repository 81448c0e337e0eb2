// Mien's browser client. The messages are those of analysis.proto, which describes every field,
// with numbers for its 64-bit integers.

/** Sends the frames of a camera or a video to the server, until they end or `stop` is called. */
export function analyze(input: MediaStream | HTMLVideoElement, settings?: Settings): Analysis;

/** `picture` is a JPEG or PNG file. */
export function analyzeImage(picture: Blob | BufferSource, settings?: ImageSettings): Promise<AnalyzeImageResponse>;

export function listModels(settings?: Server): Promise<ModelInfo[]>;

export interface Server {
  /** Such as "https://mien.example.org:8080". By default, where this module was loaded from. */
  server?: string | URL;
  token?: string;
}

export interface ImageSettings extends Server {
  options?: Options;
  /** Asks for the results as the command line's CSV too, with this in its `source` column. */
  csv?: string;
}

export interface Settings extends ImageSettings {
  /** For each frame that was analysed. `latencyMs` counts from when the browser gave the frame. */
  onResult?: (result: FrameResult, latencyMs: number) => void;
  /** Each time that the server has taken the stream: at first, and after a break. */
  onInfo?: (info: StreamInfo) => void;
  /** The server is gone or full, and will be tried again. */
  onRetry?: (error: MienError) => void;
  /** For each episode, when it has ended. */
  onEpisode?: (episode: Episode) => void;
  /** With `csv`: the header, then rows. */
  onCsv?: (text: string) => void;
  /** AUs that have episodes together, such as `[{ action_units: [6, 12] }]`. */
  combinations?: { action_units: number[] }[];
  /** Send JPEG even where the browser can encode video. */
  jpeg?: boolean;
}

export interface Analysis {
  /** Unset until the server has answered. */
  readonly info: StreamInfo | undefined;
  /** Fulfilled after the last result. Rejected when trying again would not help, as with a wrong token. */
  readonly finished: Promise<void>;
  /** Sends no more frames, and gives `finished`. The camera is the caller's to stop. */
  stop(): Promise<void>;
  /** Goes on with other options. Faces get new ids. */
  configure(options: Options): void;
  /** Takes the next `seconds` (2) as the resting face of all later frames. Gives the options with its baseline. */
  measureRestingFace(seconds?: number): Promise<Options>;
}

/** gRPC's status names, and "UNREACHABLE" where no answer came from Mien. */
export type Status =
  | "CANCELLED"
  | "DEADLINE_EXCEEDED"
  | "INTERNAL"
  | "INVALID_ARGUMENT"
  | "NOT_FOUND"
  | "PERMISSION_DENIED"
  | "RESOURCE_EXHAUSTED"
  | "UNAUTHENTICATED"
  | "UNAVAILABLE"
  | "UNREACHABLE";

export class MienError extends Error {
  constructor(status: Status, message: string);
  readonly status: Status;
}

export interface Options {
  model?: string;
  action_units?: number[];
  max_faces?: number;
  min_face_pixels?: number;
  landmarks?: boolean;
  no_smoothing?: boolean;
  regions?: { name: string; box: Box; baseline?: Baseline[] }[];
  baseline?: Baseline[];
}

export interface Baseline {
  action_unit: number;
  probability: number;
}

export interface AnalyzeImageResponse {
  info: StreamInfo;
  result: FrameResult;
  csv?: string;
}

export interface AnalyzeResponse {
  info?: StreamInfo;
  results: FrameResult[];
  episodes: Episode[];
  resting_faces: RestingFace[];
  csv?: string;
}

export interface StreamInfo {
  model: ModelInfo;
  limits: { message_bytes: number; pixels: number; faces: number; inputs_in_flight: number; idle_seconds: number };
}

export interface ModelInfo {
  name: string;
  checksum: string;
  description: string;
  /** In the order of `Face.action_units`. */
  action_units: ActionUnitInfo[];
  blinks: boolean;
}

export interface ActionUnitInfo {
  number: number;
  name: string;
  threshold: number;
  has_intensity: boolean;
  auc: number;
  f1: number;
  positives: number;
}

export interface FrameResult {
  /** Counts the frames that were sent, from 1. */
  id: number;
  /** From a camera's first frame, or a video's own time. */
  timestamp_us: number;
  width: number;
  height: number;
  faces: Face[];
  /** Why this frame could not be analysed, or "". */
  error: string;
  dropped: boolean;
  overlooked?: { face_pixels: number; turn_deg: number };
}

export interface Face {
  id: number;
  /** False if no part of it can be judged. Then it has no AUs. */
  success: boolean;
  confidence: number;
  box: Box;
  yaw_deg: number;
  pitch_deg: number;
  roll_deg: number;
  action_units: ActionUnitResult[];
  blink?: boolean;
  blink_intensity: number;
  /** With `Options.landmarks`: x0, y0, x1, y1, ... of 68 points, and of the two irises. */
  landmarks: number[];
  irises: number[];
  region: string;
  gaze?: { yaw_deg: number; pitch_deg: number };
  brows_hidden: boolean;
  eyes_hidden: boolean;
  mouth_hidden: boolean;
}

export interface ActionUnitResult {
  number: number;
  probability: number;
  present: boolean;
  /** From 0 to 5. */
  intensity?: number;
  /** Its part of the face cannot be seen, and the other fields say nothing. */
  hidden: boolean;
}

export interface Episode {
  face_id: number;
  region: string;
  action_units: number[];
  onset_us: number;
  peak_us: number;
  offset_us: number;
  peak_probability: number;
  peak_intensity?: number;
}

export interface RestingFace {
  region: string;
  baseline: Baseline[];
  error: string;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}
