import { unifiedMergeView } from '@codemirror/merge';
import { EditorState } from '@codemirror/state';
import { EditorView, lineNumbers } from '@codemirror/view';
import { useEffect, useRef } from 'react';
import { YAML_LOOK } from '../editor/yaml-look';

export function Diff({ from, to }: { from: string; to: string }) {
  const parent = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const extensions = [
      YAML_LOOK,
      lineNumbers(),
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ 'aria-label': 'Changes' }),
      unifiedMergeView({ original: from, mergeControls: false, collapseUnchanged: { margin: 8 } }),
    ];
    const view = new EditorView({ doc: to, extensions, parent: parent.current as HTMLElement });
    return () => view.destroy();
  }, [from, to]);
  return <div className="diff" ref={parent} />;
}
