// What passes between the editor and the frame that shows a page.

export interface Paint {
  rows: number[];
  /** The places of each field, in the order of the colours. */
  fields: number[][];
  links: number[];
  /** What the selector under the mouse matches. */
  focus: number[];
  /** Whether only links can be picked. */
  wantsLinks: boolean;
  hasStyles: boolean;
}

export type PickerEvent =
  { kind: 'ready' | 'undo' | 'save' } | { kind: 'pick'; place: number } | { kind: 'aim'; description: string };

export const FIELD_COLOURS = ['#2f7de1', '#d9730d', '#9b51e0', '#d6336c', '#0c8f9e', '#8a8a00', '#c0392b', '#5c6bc0'];

export const colourOf = (index: number) => FIELD_COLOURS[index % FIELD_COLOURS.length] as string;
