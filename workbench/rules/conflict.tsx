import { Dialog } from '../parts/dialog';
import type { RuleDetails } from '../types';
import { Diff } from './diff';
import type { EditedRule } from './use-rule';

export default function Conflict({ theirs, rule }: { theirs: RuleDetails; rule: EditedRule }) {
  const { version } = theirs;
  const saveMine = async () => {
    if (!(await rule.save({ version }))) throw new Error('It has changed again. These are the differences now.');
  };
  return (
    <Dialog
      isWide
      title="The rule has changed since you began"
      action={`Save mine as version ${version + 1}`}
      onSubmit={saveMine}
      onClose={rule.dismissConflict}
      otherButtons={
        <button type="button" onClick={() => rule.adopt(theirs)}>
          Take version {version}
        </button>
      }
    >
      <p className="quiet">
        Your edit was not saved, and is still in the editor. Red lines are only in version {version}; green ones are
        yours.
      </p>
      <Diff from={theirs.text} to={rule.text} />
    </Dialog>
  );
}
