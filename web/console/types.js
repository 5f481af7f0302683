// The shapes of the bridge's answers, as far as the console reads them.

/** @typedef {{code: string, message: string}} Cause */
/** @typedef {{status: string, error?: Cause, duration_ms?: number, values?: any, sent?: any[], warnings?: string[]}} Result */
/** @typedef {{role: "observer" | "wizard" | "admin", socket_path: string}} Me */
/** @typedef {{cause: string, fix: string}} Problem */
/** @typedef {{name: string, type: string}} Topic */
/** @typedef {[number, number]} Range */

/** @typedef {{type: string, label?: string, order?: number, command?: {kind: string, names?: string[]}}} Widget */
/** @typedef {{type: "number", range: Range} | {type: "bool"} | {type: "rgb", count?: number} | {type: "tone", hz: Range}} Actuator */
/**
 * @typedef {object} Profile
 * @property {Widget[]} widgets
 * @property {Record<string, any>} mapping
 * @property {{max_speed: number, max_turn: number, max_command_ms: number}} limits
 * @property {{
 *   drive?: {axes: Record<string, Range>}, ptz?: {axes: Record<string, Range>}, actuator?: {names: Record<string, Actuator>},
 *   say?: {max_chars: number}, display?: {modes: string[], faces?: string[], max_chars: number}, point?: object,
 *   button?: {names: Record<string, {label: string, key?: string, hold?: boolean}>},
 * }} commands
 */
/** @typedef {{kind: string, name: string, held: boolean, available: boolean, reason: string, problem: Problem | null}} Control */
/**
 * @typedef {object} Robot
 * @property {string} name
 * @property {Profile} profile
 * @property {Control[]} commands
 * @property {Record<string, Topic | undefined>} topics
 * @property {Cause | null} offline
 * @property {{study: string, robot: string, by: string, at: string} | null} estop
 */

/**
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [title]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {unknown[]} [enum]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 */
/** @typedef {{id: string, name: string, description: string, category: string, parameterSchema: Schema, available: boolean, reason: string}} Action */
/** @typedef {{name: string, actions: Action[]}} RobotActions */

export {};
