def charge(card)
  send(card)
end
