// Scroll a picture that is wider than the window to its subject, or to its first change.
"use strict";

const middle = (element) => {
  const { left, right } = element.getBoundingClientRect();
  return (left + right) / 2;
};

for (const frame of document.querySelectorAll(".picture .scroll")) {
  const subject = frame.querySelector(".centre, .add, .remove, .alter");
  if (subject) frame.scrollLeft += middle(subject) - middle(frame);
}
