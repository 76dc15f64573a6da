import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "./icon.tsx";

const repeats = (button: HTMLElement): boolean => button.dataset.repeatable === "true";

function buttonOf({ target }: Event): HTMLButtonElement | null {
  return target instanceof Element ? target.closest("button") : null;
}

let pressed: HTMLButtonElement | null = null;

/** A button's first click may put anything in its place, which the second was not meant for. */
function dropSecondClick(event: MouseEvent): void {
  const button = buttonOf(event);
  if (event.detail === 1) pressed = button;
  if (event.detail < 2 || !pressed || (button === pressed && repeats(button))) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Likewise Enter, which clicks whatever has the focus for as long as it is held. */
function dropHeldEnter(event: KeyboardEvent): void {
  const button = buttonOf(event);
  if (event.repeat && event.key === "Enter" && button && !repeats(button)) event.preventDefault();
}

addEventListener("click", dropSecondClick, { capture: true });
addEventListener("keydown", dropHeldEnter, { capture: true });

interface Repeatable {
  /** Every click of a quick series counts, as for paging. Otherwise a double click acts once. */
  repeatable?: boolean;
}

interface ButtonProps extends Repeatable {
  children: ComponentChildren;
  onClick?: () => void;
  kind?: "plain" | "primary" | "quiet" | "danger";
  icon?: IconName;
  type?: "button" | "submit";
  disabled?: boolean;
}

export function Button(props: ButtonProps): VNode {
  const { children, kind, icon, type = "button", repeatable, ...rest } = props;
  return (
    <button type={type} class={`button ${kind ?? "plain"}`} data-repeatable={repeatable} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface IconButtonProps extends Repeatable {
  icon: IconName;
  label: string;
  onClick: () => void;
  /** The button keeps the focus when it becomes unavailable, as at the end of a list. */
  unavailable?: boolean;
}

export function IconButton(props: IconButtonProps): VNode {
  const { icon, label, onClick, unavailable, repeatable } = props;
  return (
    <button
      type="button"
      class="button quiet icon-only"
      aria-label={label}
      title={label}
      aria-disabled={unavailable}
      data-repeatable={repeatable}
      onClick={unavailable ? undefined : onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

interface FileButtonProps {
  children: ComponentChildren;
  accept: string;
  onFile: (file: File) => void;
}

export function FileButton({ children, accept, onFile }: FileButtonProps): VNode {
  function take(input: HTMLInputElement): void {
    const file = input.files?.[0];
    if (file) onFile(file);
    // Otherwise choosing the same file again would raise no event.
    input.value = "";
  }
  return (
    <label class="button">
      <Icon name="upload" />
      {children}
      <input
        type="file"
        class="visually-hidden"
        accept={accept}
        onChange={(event) => take(event.currentTarget)}
      />
    </label>
  );
}
