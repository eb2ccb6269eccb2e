// Names and bodies may be any bytes. They stay bytes until they are shown, so that a link leads to exactly that name.

/** @typedef {string} Bytes A string with one character, from 0 to 255, for each byte. */

const charsPerCall = 8192; // well below the most arguments that a call can take

/** @param {Uint8Array} array @returns {Bytes} */
export function fromArray(array) {
  let bytes = "";
  for (let at = 0; at < array.length; at += charsPerCall) {
    bytes += String.fromCharCode(...array.subarray(at, at + charsPerCall));
  }
  return bytes;
}

/** @param {Bytes} bytes */
export const toArray = (bytes) => Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));

/** @param {string} text @returns {Bytes} */
export const fromText = (text) => fromArray(new TextEncoder().encode(text));

/** @param {string} byte */
export const hex = (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0");

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const notPlainASCII = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|\r(?!\n)|[^\t\r\n\x20-\x7e]/g;
const unprintable = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u; // with those that would reorder the text around them

/**
 * Decodes UTF-8, and writes any other byte and any control character as \xNN, as redis-cli does.
 * @param {Bytes} bytes
 */
export function toText(bytes) {
  return bytes.replace(notPlainASCII, (sequence) => {
    const character = decode(sequence);
    return character && !unprintable.test(character) ? character : escaped(sequence);
  });
}

const unseen = /^[\s\p{Default_Ignorable_Code_Point}]|\s$|(?<=\s)\s|[\t\r\n\u200b\ufeff]|(?<=[!-~])\p{Default_Ignorable_Code_Point}+(?=[!-~]|$)/gu;

/**
 * As toText, and also escapes the spaces, line breaks and invisible characters that would make a name look blank, or like another.
 * @param {Bytes} bytes
 */
export const toName = (bytes) => toText(bytes).replace(unseen, (character) => escaped(fromText(character)));

/** @param {Bytes} bytes */
const escaped = (bytes) => Array.from(bytes, (byte) => `\\x${hex(byte)}`).join("");

/** @param {Bytes} sequence */
function decode(sequence) {
  try {
    return sequence.length > 1 ? utf8.decode(toArray(sequence)) : null;
  } catch {
    return null;
  }
}
